#include "daemon/worker/bursts/climb.h"

#include <math.h>

#include "base/clock.h"
#include "daemon/worker/bursts/entry.h"

#define LEAST_BRANCH_SHARE 0.02
#define GOOD_ERROR 0.03
#define ROUGH_ERROR 0.2
/* Over the root of the samples, the error that more of them will take away by themselves. */
#define PASSING_ERROR 1.5
/* An odometer with this error is worth more than a timing, since it gets better by itself. */
#define FAIR_SPEED_ERROR 0.5
/* Until a loop has so many, its registers may yet give a count for nothing. Credit keeps, but
 * only until the session has the second number. */
#define SAMPLES_BEFORE_BURSTS 70
#define SAMPLES_BEFORE_ALL_BURSTS 1200
#define GOOD_BRANCH_ERROR 0.1
/* Beside a count of the loop: a branch's ratio, and trips that lead to no count. */
#define BRANCH_IMPORTANCE 0.05
#define TRIPS_IMPORTANCE 0.2
/* A chain with a loop that has so far outlasted its bursts: those are dear, and seldom pay. */
#define OUTLASTED_IMPORTANCE 0.02
#define MOST_EXCESS_CUTS 2
#define SURVEY_AGAIN_NS (10 * NS_PER_SECOND)
#define MOST_SCOUTINGS 3
#define FEWEST_SCOUTED_TRIPS 100
#define LONGEST_SCOUTED_HITS 3
#define SCOUTED_PATIENCE_NS (2 * NS_PER_SECOND)

/* The errors to expect of a usual session, by which one chain is preferred to another. That of a
 * link whose hits are counted is for each root of their number for one figure. Laps see only
 * instants of a job whose speed varies. */
#define LINK_ERROR 0.03
#define TIMING_ERROR 0.02
#define INSTANTS_ERROR 0.05
#define INSTANT_NS 1e6
/* A chain with this error is tried before any survey, if it ends in a count. */
#define UNSURVEYED_ERROR 0.05
/* A chain that bursts have been spent on is kept, unless another promises this much of its error.
 */
#define WORTH_A_CHANGE 0.7
/* Longer laps would outlast their bursts. */
#define LONGEST_LAP_NS 40e6
/* A burst that lasts long holds up all others, and so gives few figures. */
#define HOLDING_NS 3e9
#define PACE_ERROR 0.03
#define SCOUTED_ERROR 0.08
/* A count by the samples needs no bursts, so its error weighs this much. */
#define OF_COUNTED_ERROR 0.6
#define WORST_ERROR 0.4
/* A block whose time was too short for a survey is taken to run at least this often. */
#define UNTIMED_SPACING_NS 1000

static const Census *census_of(const Climb *climb)
{
	return counting_census(climb->counting);
}

static const Rung *rung_at(const Climb *climb, guint rung)
{
	return &climb->nest->rungs[rung];
}

/* Of the block's count without bursts, less what more samples will take away; infinite for none. */
static double find_lasting_error(const Climb *climb, BlockId block)
{
	const FunctionCensus *function = census_function(census_of(climb), block.function);
	Measure executions = estimate_executions(climb->unaided, block);
	double passing_error = PASSING_ERROR / sqrt(MAX(function->whole.total.samples, 1));

	return measure_is_known(executions)
		       ? sqrt(MAX(pow(executions.error, 2) - pow(passing_error, 2), 0))
		       : INFINITY;
}

static bool has_count(const Climb *climb, BlockId block, double most_error)
{
	return find_lasting_error(climb, block) <= most_error;
}

/* The block's share of all time if it is a hot branch of the loop with no count, or else 0. */
static double branch_share(const Climb *climb, const HotLoop *loop, guint block)
{
	const Census *census = census_of(climb);
	double share = census_function(census, loop->function)->time[block].weight /
		       census_total_time(census).weight;

	return share >= LEAST_BRANCH_SHARE &&
			       function_block(loop->code, block)->loop == (gint)loop->loop &&
			       !has_count(climb, (BlockId){ loop->function, block },
					  GOOD_BRANCH_ERROR) &&
			       block_is_optional(loop->code, block)
		       ? share
		       : 0;
}

bool climb_is_needed(const Climb *climb, const HotLoop *loop)
{
	BlockId header = { loop->function, function_loop(loop->code, loop->loop)->header };
	double samples = census_total_time(census_of(climb)).samples;

	if (loop->share * samples < SAMPLES_BEFORE_BURSTS && samples < SAMPLES_BEFORE_ALL_BURSTS)
		return false;
	for (guint i = 0; i < loop->code->blocks->len; i++)
		if (branch_share(climb, loop, i) > 0)
			return true;
	return !has_count(climb, header, GOOD_ERROR);
}

static void want(Climb *climb, Want wanted, double importance)
{
	bool is_new = true;

	if (wanted.gauge->is_too_dear)
		return;
	for (guint i = 0; i < climb->wants->len; i++)
		is_new &= g_array_index(climb->wants, Want, i).gauge != wanted.gauge;
	wanted.gauge->importance = importance + (is_new ? 0 : wanted.gauge->importance);
	wanted.nest = climb->nest;
	g_array_append_val(climb->wants, wanted);
}

static Gauge *rate_of(const Climb *climb, guint rung)
{
	return gauges_find_rate(climb->gauges, rung_at(climb, rung));
}

static bool has_trips(const Climb *climb, const Rung *inner, const Rung *outer)
{
	if (!rung_heads_loop(inner))
		return false;

	guint loop = (guint)rung_loop(inner);
	Measure trips = estimate_loop(climb->unaided, inner->id.function, loop).trips;
	return measure_is_known(trips) && trips.error <= GOOD_ERROR &&
	       estimate_enters_loop(climb->unaided, outer->id, loop);
}

/* Of the rung below to this one; NULL where flow needs no help, as across a direct call. */
static Gauge *link_to(const Climb *climb, guint rung)
{
	const Rung *outer = rung_at(climb, rung);

	return rung == 0 || outer->tie == TIE_EQUAL || has_trips(climb, outer - 1, outer)
		       ? NULL
		       : gauges_find_ratio(climb->gauges, outer - 1, outer);
}

guint64 climb_find_timing_addr(const Climb *climb, guint rung)
{
	Course course;

	return rung_find_quiet_addr(rung_at(climb, rung), census_of(climb))
		       ?: (course_find(climb->nest, rung, census_of(climb), &course)
				   ? course.process_addrs[COURSE_START]
				   : 0);
}

static bool needs_survey(const Gauge *rate)
{
	return rate->gap_ns == 0 ||
	       (isinf(rate->gap_ns) && clock_now_ns() - rate->surveyed_ns > SURVEY_AGAIN_NS);
}

/* The time that the rung's loop or function takes for each execution. */
static double spacing_ns(const Gauge *rate)
{
	return rate->spacing_ns > 0 ? rate->spacing_ns : rate->gap_ns;
}

static bool can_reach(const Climb *climb, guint rung)
{
	const Gauge *link = link_to(climb, rung);

	if (rung_region(rung_at(climb, rung), census_of(climb))->reentered)
		return false;
	if (!link)
		return true;
	if (link->is_too_dear || isinf(rate_of(climb, rung)->gap_ns))
		return false;
	return link->meter || !link->is_loop || ratio_excess_cuts(link->ratio) < MOST_EXCESS_CUTS;
}

static double find_share_of_outer(const Climb *climb, guint rung)
{
	return rung_region(rung_at(climb, rung - 1), census_of(climb))->total.weight /
	       rung_region(rung_at(climb, rung), census_of(climb))->total.weight;
}

/* A survey's gaps are rough, and hold the time outside the rung too. Where no loop lies between,
 * the timing of a rung below tells more. */
static double expect_spacing_ns(const Climb *climb, guint rung)
{
	const Gauge *rate = rate_of(climb, rung);
	double share = 1;

	for (guint at = rung; at > 0 && rate->spacing_ns == 0; at--) {
		if (rung_heads_loop(rung_at(climb, at - 1)))
			break;
		share *= MIN(find_share_of_outer(climb, at), 1);
		if (rate_of(climb, at - 1)->spacing_ns > 0)
			return MIN(rate->gap_ns, rate_of(climb, at - 1)->spacing_ns / share);
	}
	return spacing_ns(rate);
}

/* As bursts have seen them, or else as the surveys let one expect. */
static double expect_trips(const Climb *climb, guint rung, const Gauge *link)
{
	if (!ratio_is_empty(link->ratio))
		return ratio_typical(link->ratio);
	return find_share_of_outer(climb, rung) * spacing_ns(rate_of(climb, rung)) /
	       MAX(spacing_ns(rate_of(climb, rung - 1)), UNTIMED_SPACING_NS);
}

/* The hits that it takes to see one round of a link, or one execution of a block that is rare. */
static double expect_hits_for_one(const Climb *climb, guint rung, const Gauge *link)
{
	if (link->meter)
		return 1;
	if (link->is_loop)
		return expect_trips(climb, rung, link);
	return ratio_is_empty(link->ratio) ? 1
					   : MIN(1 / ratio_typical(link->ratio), link->spent_hits);
}

/* The square of the error that the step up to a rung is likely to add. A function with several
 * callers needs a chain through each. */
static double expect_step_variance(const Climb *climb, guint rung)
{
	const Gauge *link = link_to(climb, rung);
	const Rung *inner = rung_at(climb, rung - 1);
	const FunctionCensus *function = census_function(census_of(climb), inner->id.function);
	double variance = 0;

	for (guint i = 0; inner->caller.code && i < function->callers->len; i++) {
		const Caller *caller = &g_array_index(function->callers, Caller, i);

		if (caller->place.address.value != inner->caller.address.value)
			variance +=
				pow(census_caller_is_major(function, caller)
					    ? INSTANTS_ERROR
					    : caller->time.weight / function->whole.total.weight,
				    2);
	}
	if (!link)
		return variance;
	return variance + pow(LINK_ERROR, 2) * MAX(expect_hits_for_one(climb, rung, link), 1);
}

static void want_links(Climb *climb, guint top, double importance)
{
	for (guint rung = 1; rung <= top; rung++) {
		Want link = { ERRAND_ROUNDS, .outer = rung, .block = *rung_at(climb, rung - 1),
			      .gauge = link_to(climb, rung) };

		if (!link.gauge)
			continue;
		if (link.gauge->round_ns == 0 && isfinite(rate_of(climb, rung)->gap_ns))
			link.gauge->round_ns = rate_of(climb, rung)->gap_ns;
		want(climb, link, importance);
	}
}

static void want_rate(Climb *climb, ErrandKind kind, guint rung, double importance)
{
	want(climb,
	     (Want){ kind, .outer = rung, .block = *rung_at(climb, rung),
		     .gauge = rate_of(climb, rung) },
	     importance);
}

static bool has_speed(const Climb *climb, guint rung, OdometerKind kind)
{
	const Rung *header = rung_at(climb, rung);
	const Odometers *odometers = counting_odometers(climb->counting, header->code);

	return odometers && rung_heads_loop(header) &&
	       odometers_kind(odometers, (guint)rung_loop(header)) == kind &&
	       mileage_find_rate(counting_mileage(climb->counting), header->id, false).error <=
		       FAIR_SPEED_ERROR;
}

static bool is_outlasted(const Climb *climb, guint rung)
{
	const Gauge *link = link_to(climb, rung);

	return link && ratio_excess_cuts(link->ratio) > 0;
}

/* From 1 for a block with no count without bursts, to 0 for one with an exact count. */
static double find_doubt(const Climb *climb, BlockId block)
{
	Measure executions = estimate_executions(climb->unaided, block);

	return measure_is_known(executions) ? MIN(pow(executions.error / ROUGH_ERROR, 2), 1) : 1;
}

/* Where a chain can end. Zeros stand for nowhere. */
typedef struct {
	guint rung;
	ErrandKind kind; /* ERRAND_ROUNDS where the links are all that it needs. */
	double error;	 /* To be expected. */
	double importance;
} Ending;

/* By what the samples have counted. Its error is without the links'. */
static Ending find_counted(const Climb *climb, guint rung)
{
	double error = find_lasting_error(climb, rung_at(climb, rung)->id);

	if (error <= GOOD_ERROR || has_speed(climb, rung, ODOMETER_CHAIN))
		return (Ending){ rung, ERRAND_ROUNDS, .error = 0 };
	if (has_speed(climb, rung, ODOMETER_UNEVEN))
		return (Ending){ rung, ERRAND_PACE, .error = PACE_ERROR };
	return (Ending){ rung, ERRAND_ROUNDS, .error = OF_COUNTED_ERROR * error };
}

/* For a rung that has been surveyed. Its error is without the links'. */
static Ending find_timing(const Climb *climb, guint rung)
{
	const Gauge *rate = rate_of(climb, rung);
	double lap_ns = expect_spacing_ns(climb, rung);
	Ending timing = { rung, ERRAND_WINDOW, .error = INFINITY };
	Course course;

	if (rate->gap_ns < LONGEST_LAP_NS && !stopwatch_is_failing(&rate->stopwatch) &&
	    course_find(climb->nest, rung, census_of(climb), &course)) {
		timing.kind = ERRAND_LAPS;
		timing.error = hypot(course_find_error(lap_ns, climb->hit_cost_ns), course.excess);
	} else if (rung_find_quiet_addr(rung_at(climb, rung), census_of(climb))) {
		timing.error = window_find_error(lap_ns, climb->hit_cost_ns);
	}
	timing.error = hypot(hypot(timing.error, TIMING_ERROR + rate->gap_ns / HOLDING_NS),
			     INSTANTS_ERROR * INSTANT_NS / (INSTANT_NS + lap_ns));
	return timing;
}

/* How much a rung's laps vary by the trips of the nearest loop below it. */
static double find_work_variation(const Climb *climb, guint rung)
{
	double share = 1;

	for (; rung > 0; rung--) {
		const Rung *inner = rung_at(climb, rung - 1);
		const Gauge *link = link_to(climb, rung);

		share *= MIN(find_share_of_outer(climb, rung), 1);
		if (!rung_heads_loop(inner))
			continue;
		if (link)
			return ratio_is_new(link->ratio) ? 0 : share * ratio_variation(link->ratio);

		LoopCounts counts =
			estimate_loop(climb->unaided, inner->id.function, (guint)rung_loop(inner));
		return counts.trips_spread > 0 ? share * counts.trips_spread / counts.trips.value
					       : 0;
	}
	return 0;
}

/* Whether a loop with no odometer of its own is worth a look for one, or the samples have yet to
 * tell of one that was found. Its runs must be long enough for pairs, and its iterations short. */
static bool may_be_scouted(const Climb *climb, guint rung)
{
	const Rung *header = rung_at(climb, rung);
	const Odometers *odometers = counting_odometers(climb->counting, header->code);
	const Gauge *rate = rate_of(climb, rung);

	if (!odometers || !rung_heads_loop(header) ||
	    rate->gap_ns > LONGEST_SCOUTED_HITS * climb->hit_cost_ns)
		return false;
	if (odometers_kind(odometers, (guint)rung_loop(header)) != ODOMETER_NONE)
		return rate->scouting_count > 0 &&
		       clock_now_ns() - rate->scouted_ns < SCOUTED_PATIENCE_NS;
	if (rate->scouting_count >= MOST_SCOUTINGS)
		return false;
	if (rung + 1 == climb->nest->count || !can_reach(climb, rung + 1))
		return true;

	const Gauge *link = link_to(climb, rung + 1);
	return link && expect_trips(climb, rung + 1, link) > FEWEST_SCOUTED_TRIPS;
}

typedef struct {
	double importance;
	double variance; /* That the links so far are likely to add. */
	Ending best;
	Ending survey; /* The first rung that needs one. */
} Search;

static void consider(Search *search, Ending ending, double weight)
{
	double error = sqrt(search->variance + pow(ending.error, 2));

	ending.error = weight * error;
	ending.importance = search->importance;
	if (error < WORST_ERROR &&
	    (search->best.importance == 0 || ending.error < search->best.error))
		search->best = ending;
}

/* False if no rung from this one on can do better. */
static bool try_rung(const Climb *climb, guint rung, Search *search)
{
	const Gauge *rate = rate_of(climb, rung);

	search->variance += rung > 0 ? expect_step_variance(climb, rung) : 0;
	if ((search->best.importance > 0 &&
	     sqrt(search->variance + pow(TIMING_ERROR, 2)) >= search->best.error) ||
	    (search->survey.importance > 0 && sqrt(search->variance) > UNSURVEYED_ERROR))
		return false;
	search->importance *= is_outlasted(climb, rung) ? OUTLASTED_IMPORTANCE : 1;

	Ending counted = find_counted(climb, rung);
	consider(search, counted, 1);
	if (counted.error <= UNSURVEYED_ERROR)
		search->survey.importance = 0;
	else if (may_be_scouted(climb, rung))
		consider(search, (Ending){ rung, ERRAND_PACE, .error = SCOUTED_ERROR }, 1);
	if (counted.error <= UNSURVEYED_ERROR || !climb_find_timing_addr(climb, rung))
		return true;
	if (needs_survey(rate)) {
		if (search->survey.importance == 0)
			search->survey =
				(Ending){ rung, ERRAND_SURVEY, .importance = search->importance };
		return true;
	}
	if (isfinite(rate->gap_ns))
		consider(search, find_timing(climb, rung),
			 rate->spacing_ns > 0 ? WORTH_A_CHANGE : 1);
	return isfinite(rate->gap_ns);
}

static void want_count(Climb *climb, double share)
{
	Search search = { .importance = share };
	const Ending *best = &search.best;
	guint rung = 0;

	while (rung < climb->nest->count && (rung == 0 || can_reach(climb, rung)) &&
	       try_rung(climb, rung, &search))
		rung++;
	if (search.survey.importance > 0)
		want_rate(climb, ERRAND_SURVEY, search.survey.rung, search.survey.importance);
	else if (best->rung == 0 && climb->nest->count > 1 && can_reach(climb, 1))
		want_links(climb, 1,
			   share * TRIPS_IMPORTANCE *
				   (is_outlasted(climb, 1) ? OUTLASTED_IMPORTANCE : 1));
	if (best->importance == 0)
		return;
	want_links(climb, best->rung, best->importance);
	if (best->kind != ERRAND_ROUNDS)
		want_rate(climb, best->kind, best->rung, best->importance);
	if (best->kind == ERRAND_LAPS)
		rate_of(climb, best->rung)->stopwatch.work_variation =
			find_work_variation(climb, best->rung);
}

static void want_branches(Climb *climb, const HotLoop *loop)
{
	const Rung *header = rung_at(climb, 0);
	Rung block = *header;

	for (block.id.block = 0; block.id.block < loop->code->blocks->len; block.id.block++) {
		double share = branch_share(climb, loop, block.id.block);

		if (share > 0)
			want(climb,
			     (Want){ ERRAND_ROUNDS, .block = block,
				     .gauge = gauges_find_ratio(climb->gauges, &block, header) },
			     share * BRANCH_IMPORTANCE);
	}
}

void climb_add_wants(Climb *climb, const HotLoop *loop)
{
	want_count(climb, loop->share * find_doubt(climb, rung_at(climb, 0)->id));
	want_branches(climb, loop);
}
