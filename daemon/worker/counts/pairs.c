#include "daemon/worker/counts/pairs.h"

#include <math.h>

#include "analyze/counts/errors.h"
#include "base/clock.h"

#define STRETCH_ITERATIONS 16
/* So many pairs in a row that go forward leave no doubt. */
#define CONVINCING_PAIRS 40
#define FEWEST_PAIRS 6
#define ITERATIONS_TO_IGNORE_ENDS 100
#define MOST_VARIATION 0.4
#define LEAST_PAIRED 0.5
/* Runs too short for any pair are fully believed in at so many standard errors. They may have any
 * rate; this is the error for each part of the time that they hold. */
#define SHORT_RUNS_DOUBT 2.5
#define SHORT_RUNS_ERROR 2.0

/* A few pairs may all miss the slow stretches, and then agree well. Over their number. */
#define UNSEEN_PAIRS_ERROR 3.0
/* Pairs that were tried only while there was credit are not spread evenly over the session. For
 * each unit of their rate's variation. */
#define SKIPPING_ERROR 0.4
/* A gap is of use from so many times a sample's cost. */
#define LEAST_GAP_COSTS 1.1
/* Gaps that outlast every run add nothing to the favour that slow ones get. */
#define MOST_SLOW_RUNS_ODDS 2
#define CLUMP_NS (NS_PER_SECOND / 2)

/* The longest gap of each class, as a part of the usual one. */
static const double longest_gaps[GAP_CLASSES] = { 0.005, 0.009, 0.015, 0.025, 0.045,   0.08,
						  0.16,	 0.32,	0.64,  1.28,  INFINITY };
/* The first that is used while a sample's cost is unknown. */
#define UNKNOWN_COST_CLASS 3
/* Runs that are too short for this class are always looked for. */
#define SHORT_RUNS_CLASS 5

static GapClass *find_class(Pairs *pairs, Gap gap)
{
	guint index = 0;

	while (gap.time > longest_gaps[index] * gap.usual_time)
		index++;
	return &pairs->classes[index];
}

static GapClass *note_gap(Pairs *pairs, Gap gap)
{
	GapClass *gaps = find_class(pairs, gap);

	gaps->tried_count += gap.time > 0;
	gaps->tried_time += gap.time;
	return gaps;
}

static void add_lightness(EvidenceSums *sums, double weight, double lightness)
{
	EvidenceSums one = evidence_observe(weight, weight * lightness);

	if (lightness > 0)
		evidence_add(sums, &one);
}

void pairs_note_sample(Pairs *pairs, Gap gap)
{
	pairs->time += gap.usual_time;
	add_lightness(&pairs->lightness, 1, gap.lightness);
}

void pairs_note_turn(Pairs *pairs, Gap gap, double chance)
{
	find_class(pairs, gap)->turned_time += chance * gap.time;
}

static void close_stretch(Pairs *pairs, Stretch *stretch)
{
	EvidenceSums sums = evidence_observe(stretch->time, stretch->iterations);

	if (stretch->time > 0)
		evidence_add(&pairs->stretches, &sums);
	stretch->time = stretch->iterations = 0;
}

static void break_chain(Pairs *pairs, Stretch *stretch)
{
	close_stretch(pairs, stretch);
	stretch->begun = false;
}

void pairs_end_run(Pairs *pairs, Stretch *stretch, Gap gap)
{
	note_gap(pairs, gap);
	break_chain(pairs, stretch);
}

void pairs_skip(Pairs *pairs, Stretch *stretch)
{
	pairs->has_skipped = true;
	break_chain(pairs, stretch);
}

static EvidenceSums sum_clumps(const GapClass *gaps)
{
	EvidenceSums sums = gaps->clumps;
	EvidenceSums last = evidence_observe(gaps->last_clump.time, gaps->last_clump.iterations);

	if (last.x > 0)
		evidence_add(&sums, &last);
	return sums;
}

static void add_to_clump(GapClass *gaps, Gap gap, double iterations)
{
	if (gap.end_ns > gaps->last_clump.until_ns) {
		gaps->clumps = sum_clumps(gaps);
		gaps->last_clump = (Clump){ .until_ns = gap.end_ns + CLUMP_NS };
	}
	gaps->last_clump.time += gap.time;
	gaps->last_clump.iterations += iterations;
}

void pairs_add(Pairs *pairs, Stretch *stretch, Gap gap, double iterations)
{
	GapClass *gaps = note_gap(pairs, gap);

	if (iterations < 0) {
		gaps->backward_count++;
		gaps->turned_time += gap.time;
		break_chain(pairs, stretch);
		return;
	}

	EvidenceSums sums = evidence_observe(gap.time, iterations);
	evidence_add(&gaps->forward, &sums);
	add_to_clump(gaps, gap, iterations);
	if (iterations > 0)
		terrain_add(&pairs->terrain, gap.first_lightness, gap.lightness,
			    gaps < &pairs->classes[SHORT_RUNS_CLASS]);
	add_lightness(&gaps->lightness, gap.time,
		      terrain_find_lightness(&pairs->terrain, gap.first_lightness, gap.lightness));
	gaps->moved_count += iterations > 0;
	gaps->usual_time += gap.usual_time;
	pairs->run_count += !stretch->begun;
	stretch->begun = true;
	stretch->time += gap.time;
	stretch->iterations += iterations;
	if (stretch->iterations >= STRETCH_ITERATIONS)
		close_stretch(pairs, stretch);
}

bool pairs_went_backwards(const Pairs *pairs)
{
	for (guint i = 0; i < GAP_CLASSES; i++)
		if (pairs->classes[i].backward_count > 0)
			return true;
	return false;
}

bool pairs_are_in_vain(const Pairs *pairs, Gap gap)
{
	for (guint i = 0; i == 0 || longest_gaps[i - 1] * gap.usual_time < gap.time; i++) {
		const GapClass *gaps = &pairs->classes[i];

		if (gaps->forward.count + FEWEST_PAIRS < LEAST_PAIRED * gaps->tried_count)
			return true;
	}
	return false;
}

static double backward_share(const GapClass *gaps)
{
	return (gaps->backward_count + 2) / (gaps->backward_count + gaps->moved_count + 2);
}

/* Say that a share F of pairs go backwards. If each of the others missed whole runs, it shows at
 * most F / (1 + F) of the true distance but all of its variation, so that its rate varies at least
 * 1 / F times as much as the time between samples does. A rate that varies far less is the true. */
static bool rules_out_missed_runs(const GapClass *gaps)
{
	const EvidenceSums *sums = &gaps->forward;
	double backward = backward_share(gaps);
	double time_variation = evidence_variation_of_x(sums);

	return backward < 0.5 &&
	       evidence_variation(sums) < MIN(0.5 * time_variation / backward, MOST_VARIATION);
}

/* `longest` is the last of the classes that `all` sums. Missed runs would show there first. */
static bool are_sound(const Pairs *pairs, const GapClass *all, const GapClass *longest)
{
	/* Where iterations outlast the gaps, a run of N shows only N - 1 steps. */
	bool ends_matter = all->forward.y < 2 * all->forward.count &&
			   all->forward.y < ITERATIONS_TO_IGNORE_ENDS * pairs->run_count;

	if (all->moved_count < FEWEST_PAIRS || ends_matter)
		return false;
	if (all->backward_count == 0 && all->moved_count >= CONVINCING_PAIRS)
		return true;
	return rules_out_missed_runs(all) &&
	       (longest->moved_count + longest->backward_count < FEWEST_PAIRS ||
		rules_out_missed_runs(longest));
}

static double mean_gap(const GapClass *gaps)
{
	return gaps->forward.x / gaps->forward.count;
}

static void add_class(GapClass *sum, const GapClass *more)
{
	evidence_add(&sum->forward, &more->forward);
	evidence_add(&sum->lightness, &more->lightness);
	sum->moved_count += more->moved_count;
	sum->backward_count += more->backward_count;
	sum->turned_time += more->turned_time;
	sum->tried_count += more->tried_count;
	sum->tried_time += more->tried_time;
	sum->usual_time += more->usual_time;
}

/* The pairs of some classes in a row. The class before them serves to measure a sample's cost. */
typedef struct {
	const Pairs *pairs;
	guint close;
	guint last;
	GapClass sum;
	SampleCost cost;
} Choice;

/* A gap of a few iterations shows their rounding, and not how their rate varies. */
static double find_variation(const Choice *choice)
{
	const EvidenceSums *longest = &choice->pairs->classes[choice->last].forward;
	double of_all = evidence_variation(&choice->sum.forward);

	return longest->count >= CONVINCING_PAIRS ? MIN(evidence_variation(longest), of_all)
						  : of_all;
}

/* The less way a gap has made, the likelier it is to have stayed in its run, so pairs show too low
 * a rate. That does not hold of a rate that follows the place in the run, as in a triangle. */
static double find_slow_runs_factor(const Choice *choice)
{
	double variation = find_variation(choice);
	double paired = choice->sum.forward.x / choice->sum.tried_time;
	const EvidenceSums *lightness = &choice->pairs->lightness;
	double by_place = lightness->count > 0 ? evidence_variation(lightness) : 0;
	double shortfall = errors_find_shortfall(1 - paired, variation, MOST_SLOW_RUNS_ODDS);

	return 1 + shortfall / (by_place > variation / 2 ? 2 : 1);
}

/* The closest pairs fall short of the others' rate by it. */
static SampleCost measure_cost(const Choice *choice)
{
	const GapClass *close = &choice->pairs->classes[choice->close];
	const GapClass *others = &choice->sum;
	double usual_gap = others->usual_time / others->forward.count;
	double pace = close->forward.y / close->forward.x * others->forward.x / others->forward.y /
		      find_slow_runs_factor(choice);
	double cost = (1 - pace) / (1 / mean_gap(close) - pace / mean_gap(others));
	double error = hypot(evidence_error(&close->forward), evidence_error(&others->forward)) *
		       (mean_gap(close) - MAX(cost, 0)) / (1 - mean_gap(close) / mean_gap(others));

	return cost < mean_gap(close) && close->moved_count >= FEWEST_PAIRS
		       ? (SampleCost){ MAX(cost, 0) / usual_gap, error / usual_gap }
		       : (SampleCost){ 0, INFINITY };
}

/* A loop that loses more than the usual is refilling its caches, and may not be done by the end of
 * the closest gaps. */
static SampleCost choose_cost(SampleCost own, SampleCost usual)
{
	if (own.error >= usual.error)
		return usual;
	if (isfinite(usual.error))
		own.error = hypot(own.error, MAX(own.share - usual.share, 0));
	return own;
}

/* The mean time for which the thread really ran in a class's gaps. */
static double find_run_time(const Choice *choice, const GapClass *gaps)
{
	double usual_gap = choice->sum.usual_time / choice->sum.forward.count;

	return MAX(gaps->tried_time / gaps->tried_count - choice->cost.share * usual_gap, 0);
}

typedef struct {
	double value;
	double error; /* A standard one. */
} Share;

/* A gap that lasts a part of a run spans its end in that part of the cases. So where such a share
 * is followed back from two classes to no gap at all, what is left is due to runs shorter than
 * both. `near_time` and `far_time` are those of the gaps that count towards the share. */
static Share find_share_at_no_gap(const Choice *choice, const GapClass *near, double near_time,
				  const GapClass *far, double far_time)
{
	double near_share = near_time / near->tried_time;
	double far_share = MAX(far_time / far->tried_time, near_share);
	double near_gap = find_run_time(choice, near);
	double lever = near_gap / MAX(find_run_time(choice, far) - near_gap, near_gap);

	return (Share){ near_share - lever * (far_share - near_share),
			hypot((1 + lever) * sqrt(near_share / near->tried_count),
			      lever * sqrt(far_share / far->tried_count)) };
}

/* The share of the time in runs that are far too short for both classes. Half of their gaps find
 * the counter lower, however close. */
static double find_share_too_short(const Choice *choice, const GapClass *near, const GapClass *far)
{
	if (near->tried_count < FEWEST_PAIRS || far->tried_count < FEWEST_PAIRS)
		return 0;

	Share turned = find_share_at_no_gap(choice, near, near->turned_time, far, far->turned_time);
	double belief = turned.value / turned.error - SHORT_RUNS_DOUBT + 1;
	return turned.value > 0 ? 2 * turned.value * CLAMP(belief, 0, 1) : 0;
}

static bool is_mostly_paired(const GapClass *gaps)
{
	return gaps->forward.x > LEAST_PAIRED * gaps->tried_time;
}

/* A class or two may hide them by chance, so all close ones are asked too, as far as runs last. */
static double find_share_of_short_runs(const Choice *choice)
{
	const GapClass *classes = choice->pairs->classes;
	guint own = MAX(MIN(choice->last - 2, SHORT_RUNS_CLASS), choice->close);
	guint end = choice->close + 2;
	GapClass near = { 0 };

	while (end < GAP_CLASSES && end <= MAX(SHORT_RUNS_CLASS, choice->close + 2) + 1 &&
	       is_mostly_paired(&classes[end]))
		end++;
	for (guint i = choice->close; i < end - 1 - (end > choice->close + 3); i++)
		add_class(&near, &classes[i]);
	return MAX(find_share_too_short(choice, &classes[own], &classes[own + 1]),
		   find_share_too_short(choice, &near, &classes[end - 1]));
}

/* The share of the time in runs that are long enough to hold some of the pairs. */
static double find_covered_share(const Choice *choice)
{
	const GapClass *far = &choice->pairs->classes[choice->last];
	const GapClass *near = far - 1;
	double paired = choice->sum.forward.x / choice->sum.tried_time;

	if (near->tried_count < FEWEST_PAIRS || far->tried_count < FEWEST_PAIRS ||
	    choice->last > SHORT_RUNS_CLASS + 1)
		return paired;

	Share unpaired = find_share_at_no_gap(choice, near, near->tried_time - near->forward.x, far,
					      far->tried_time - far->forward.x);
	return CLAMP(1 - unpaired.value - unpaired.error, paired, 1);
}

/* Echoes of one length come together, so close pairs tell of fewer moments than their number says.
 * Those of neighbouring classes tell of the same ones. */
static double find_error_of_clumps(const Choice *choice)
{
	double iterations = 0;

	for (guint i = choice->close + 1; i <= MIN(choice->last, SHORT_RUNS_CLASS + 1); i++) {
		const GapClass *gaps = &choice->pairs->classes[i];
		EvidenceSums clumps = sum_clumps(gaps);
		double excess =
			pow(evidence_error(&clumps), 2) - pow(evidence_error(&gaps->forward), 2);

		if (isfinite(excess) && excess > 0)
			iterations += sqrt(excess) * gaps->forward.y;
	}
	return iterations / choice->sum.forward.y;
}

/* Each gap holds one sample's cost, so close pairs have more than their share of it. */
static EvidenceSums extrapolate(const Choice *choice)
{
	EvidenceSums sums = choice->sum.forward;
	double closeness = choice->sum.usual_time / sums.x;
	double running = MAX(1 - choice->cost.share * closeness, 0.1);
	double variation = find_variation(choice);
	double covered = find_covered_share(choice);
	double widening = covered * choice->pairs->time / sums.x;
	double shortfall = errors_of_slow_runs(1 - sums.x / choice->sum.tried_time, variation);

	sums.yy_per_x = sums.y * sums.y / sums.x * (1 + variation * variation);
	evidence_scale(&sums, widening, widening * (1 - choice->cost.share) / running);
	evidence_widen(&sums, choice->cost.error * (closeness - 1) / running);
	evidence_widen(&sums, find_error_of_clumps(choice));
	evidence_widen(&sums, UNSEEN_PAIRS_ERROR / sums.count);
	evidence_widen(&sums, choice->pairs->has_skipped ? SKIPPING_ERROR * variation : 0);
	evidence_widen(&sums, shortfall - errors_of_slow_runs(1 - covered, variation));
	return sums;
}

/* Pairs come only from a loop's longer runs, and seldom from their ends. The iterations there may
 * hold more or less inner work than the others, of which a few samples may stand for very many. */
static void allow_for_inner_work(EvidenceSums *rate, const EvidenceSums *all,
				 const EvidenceSums *paired)
{
	if (paired->count < FEWEST_PAIRS || all->count < FEWEST_PAIRS)
		return;

	double factor = all->y / all->x * paired->x / paired->y;
	if (fabs(factor - 1) <= 2 * evidence_variation(paired) / sqrt(paired->count))
		return;
	evidence_scale(rate, 1, factor);
	evidence_widen(rate, MIN(evidence_error(all), fabs(factor - 1)));
}

/* Few pairs reach the ends of a run, where the inner work may be unlike that between them. */
static double find_error_of_ends(const Choice *choice)
{
	const EvidenceSums *paired = &choice->sum.forward;
	const EvidenceSums *lightness = &choice->pairs->lightness;

	if (lightness->count < FEWEST_PAIRS)
		return 0;
	return (1 - paired->x / choice->sum.tried_time) * evidence_variation(lightness) *
	       terrain_find_oddness_of_ends(&choice->pairs->terrain, paired->y / paired->count);
}

static PairRate judge(const Choice *choice, EvidenceSums sums)
{
	const GapClass *gaps = &choice->sum;
	double variation = find_variation(choice);
	double unpaired = MAX(1 - sums.x / choice->pairs->time, 0);

	/* Missed runs that are too few to be noticed would have added this much to the variation.
	 */
	if (gaps->backward_count > 0)
		evidence_widen(&sums, MIN(backward_share(gaps), variation * variation) / 2);
	evidence_widen(&sums, SHORT_RUNS_ERROR * find_share_of_short_runs(choice));
	evidence_widen(&sums, find_error_of_ends(choice));
	evidence_scale(&sums, 1, find_slow_runs_factor(choice));
	allow_for_inner_work(&sums, &choice->pairs->lightness, &gaps->lightness);
	return (PairRate){ .sums = sums,
			   .error = hypot(evidence_error(&sums),
					  errors_of_unpaired(unpaired, variation)) };
}

/* The beat spreads gaps evenly up to twice the usual one, which tells how much time those of a
 * class would have held at least. */
static double expect_time(const Pairs *pairs, guint index)
{
	return pairs->time * (pow(longest_gaps[index], 2) - pow(longest_gaps[index - 1], 2)) / 4;
}

/* A gap in which the thread slept or ended has no class. Echoes hide that loss in the close
 * classes, but for its length a gap is no less likely to be lost than a longer one. */
static double find_time_with_lost_gaps(const Pairs *pairs, guint index)
{
	double lost = 0;

	for (guint i = index + 1; i < GAP_CLASSES - 1; i++) {
		const GapClass *longer = &pairs->classes[i];
		double kept = longer->tried_time / expect_time(pairs, i) *
			      (1 + Z_95 / sqrt(MAX(longer->tried_count, 1)));

		lost = MAX(lost, (1 - kept) * longest_gaps[index] / longest_gaps[i]);
	}
	return MAX(pairs->classes[index].tried_time / (1 - lost), expect_time(pairs, index));
}

static guint find_close_class(SampleCost cost)
{
	guint index = isfinite(cost.error) ? 1 : UNKNOWN_COST_CLASS;

	while (index < GAP_CLASSES - 3 && longest_gaps[index - 1] < LEAST_GAP_COSTS * cost.share)
		index++;
	return index;
}

bool pairs_find_rate(const Pairs *pairs, SampleCost usual_cost, PairRate *best)
{
	Choice choice = { pairs, .close = find_close_class(usual_cost) };
	guint last = GAP_CLASSES - 1;

	while (last > 0 && pairs->classes[last].tried_time == 0)
		last--;
	best->error = INFINITY;
	for (choice.last = choice.close + 1; choice.last <= last; choice.last++) {
		GapClass longest = pairs->classes[choice.last];
		bool is_all = choice.last == last && !pairs->has_skipped;

		if (longest.tried_time == 0)
			continue;
		if (!is_all && !pairs->has_skipped)
			longest.tried_time = find_time_with_lost_gaps(pairs, choice.last);
		add_class(&choice.sum, &longest);
		if (!are_sound(pairs, &choice.sum, &longest))
			continue;

		choice.cost = choose_cost(measure_cost(&choice), usual_cost);

		PairRate rate = judge(&choice, is_all ? pairs->stretches : extrapolate(&choice));
		if (rate.error < best->error)
			*best = rate;
	}
	return isfinite(best->error);
}
