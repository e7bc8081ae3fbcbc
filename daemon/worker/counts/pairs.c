#include "daemon/worker/counts/pairs.h"

#include <math.h>

#include "analyze/counts/errors.h"

#define STRETCH_ITERATIONS 16
/* So many pairs in a row that go forward leave no doubt. */
#define CONVINCING_PAIRS 40
#define FEWEST_PAIRS 6
#define ITERATIONS_TO_IGNORE_ENDS 100
#define MOST_VARIATION 0.4
/* Runs too short for any pair are believed in at so many standard errors. They may have any rate;
 * this is the error for each part of the time that they hold. */
#define SHORT_RUNS_DOUBT 2.5
#define SHORT_RUNS_ERROR 2.0

/* The longest gap of each class, as a part of the usual one. The first class is hardly more than a
 * sample's cost, and the second serves to measure that cost. */
static const double longest_gaps[GAP_CLASSES] = { 0.02, 0.08, 0.16, 0.32, 0.64, 1.28, INFINITY };
#define CLOSE_CLASS 1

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
	pairs->time += gap.usual_time;
	return gaps;
}

void pairs_note_turn(Pairs *pairs, Gap gap)
{
	find_class(pairs, gap)->turned_time += gap.time;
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

void pairs_skip(Pairs *pairs, Stretch *stretch, Gap gap)
{
	pairs->time += gap.usual_time;
	pairs->has_skipped = true;
	break_chain(pairs, stretch);
}

void pairs_add(Pairs *pairs, Stretch *stretch, Gap gap, gint64 iterations)
{
	GapClass *gaps = note_gap(pairs, gap);

	if (iterations < 0) {
		gaps->backward_count++;
		gaps->turned_time += gap.time;
		break_chain(pairs, stretch);
		return;
	}

	EvidenceSums sums = evidence_observe(gap.time, (double)iterations);
	evidence_add(&gaps->forward, &sums);
	gaps->moved_count += iterations > 0;
	gaps->usual_time += gap.usual_time;
	pairs->run_count += !stretch->begun;
	stretch->begun = true;
	stretch->time += gap.time;
	stretch->iterations += (double)iterations;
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

/* The closest pairs fall short of the others' rate by it. */
static SampleCost measure_cost(const GapClass *close, const GapClass *others)
{
	double usual_gap = others->usual_time / others->forward.count;
	double pace = close->forward.y / close->forward.x * others->forward.x / others->forward.y;
	double cost = (1 - pace) / (1 / mean_gap(close) - pace / mean_gap(others));
	double error = hypot(evidence_error(&close->forward), evidence_error(&others->forward)) *
		       mean_gap(close);

	return cost < mean_gap(close) ? (SampleCost){ MAX(cost, 0) / usual_gap, error / usual_gap }
				      : (SampleCost){ 0, INFINITY };
}

/* Each gap holds one sample's cost, so close pairs have more than their share of it. */
static EvidenceSums extrapolate(const Pairs *pairs, const GapClass *some, SampleCost cost)
{
	double closeness = some->usual_time / some->forward.x;
	double widening = pairs->time / some->tried_time;
	EvidenceSums sums = some->forward;
	double shortfall =
		errors_of_slow_runs(1 - sums.x / some->tried_time, evidence_variation(&sums));

	evidence_scale(&sums, widening,
		       widening * (1 + shortfall) * (1 - cost.share) /
			       MAX(1 - cost.share * closeness, 0.1));
	evidence_widen(&sums, cost.error * (closeness - 1));
	return sums;
}

/* The share of the time in runs that are too short for even the closest pairs. Half of their gaps
 * find the counter lower, however close; in longer runs, the share that do grows with the gap. */
static double find_share_of_short_runs(const Pairs *pairs)
{
	const GapClass *near = &pairs->classes[CLOSE_CLASS];
	const GapClass *far = near + 1;

	if (near->tried_count < FEWEST_PAIRS || far->tried_count < FEWEST_PAIRS)
		return 0;

	double near_share = near->turned_time / near->tried_time;
	double far_share = MAX(far->turned_time / far->tried_time, near_share);
	double near_gap = near->tried_time / near->tried_count;
	double lever = near_gap / MAX(far->tried_time / far->tried_count - near_gap, near_gap);
	double at_no_gap = near_share - lever * (far_share - near_share);
	double error = hypot((1 + lever) * sqrt(near_share / near->tried_count),
			     lever * sqrt(far_share / far->tried_count));

	return at_no_gap > SHORT_RUNS_DOUBT * error ? 2 * at_no_gap : 0;
}

static PairRate judge(const Pairs *pairs, EvidenceSums sums, const GapClass *gaps)
{
	double variation = evidence_variation(&gaps->forward);
	double unpaired = MAX(1 - sums.x / pairs->time, 0);

	/* Missed runs that are too few to be noticed would have added this much to the variation.
	 */
	if (gaps->backward_count > 0)
		evidence_widen(&sums, MIN(backward_share(gaps), variation * variation) / 2);
	evidence_widen(&sums, SHORT_RUNS_ERROR * find_share_of_short_runs(pairs));
	return (PairRate){ .sums = sums,
			   .error = hypot(evidence_error(&sums),
					  errors_of_unpaired(unpaired, variation)) };
}

static void add_class(GapClass *sum, const GapClass *more)
{
	evidence_add(&sum->forward, &more->forward);
	sum->moved_count += more->moved_count;
	sum->backward_count += more->backward_count;
	sum->tried_time += more->tried_time;
	sum->usual_time += more->usual_time;
}

/* A gap in which the thread slept has no class. The beat spreads gaps evenly up to twice the usual
 * one, which tells how much time those of a class would have held. */
static double expect_time(const Pairs *pairs, guint index)
{
	return pairs->time * (pow(longest_gaps[index], 2) - pow(longest_gaps[index - 1], 2)) / 4;
}

bool pairs_find_rate(const Pairs *pairs, SampleCost usual_cost, PairRate *best)
{
	guint last = GAP_CLASSES - 1;
	GapClass some = { 0 };

	while (last > 0 && pairs->classes[last].tried_time == 0)
		last--;
	best->error = INFINITY;
	for (guint i = CLOSE_CLASS + 1; i <= last; i++) {
		GapClass longest = pairs->classes[i];
		bool is_all = i == last && !pairs->has_skipped;

		if (longest.tried_time == 0)
			continue;
		if (i < last && !pairs->has_skipped)
			longest.tried_time = MAX(longest.tried_time, expect_time(pairs, i));
		add_class(&some, &longest);
		if (!are_sound(pairs, &some, &longest))
			continue;

		SampleCost own_cost = measure_cost(&pairs->classes[CLOSE_CLASS], &some);
		SampleCost cost = own_cost.error < usual_cost.error ? own_cost : usual_cost;
		PairRate rate = judge(
			pairs, is_all ? pairs->stretches : extrapolate(pairs, &some, cost), &some);
		rate.cost = own_cost;
		rate.is_of_all_pairs = is_all;
		if (rate.error < best->error)
			*best = rate;
	}
	return isfinite(best->error);
}
