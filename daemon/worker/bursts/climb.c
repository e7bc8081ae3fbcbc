#include "daemon/worker/bursts/climb.h"

#include <math.h>

#include "base/clock.h"
#include "daemon/worker/bursts/entry.h"

#define LEAST_BRANCH_SHARE 0.02
#define GOOD_BRANCH_ERROR 0.1
#define ROUGH_ERROR 0.2
/* Until a loop has so many, its registers may yet give a count for nothing. Credit keeps, but
 * only until the session has the second number. */
#define SAMPLES_BEFORE_BURSTS 70
#define SAMPLES_BEFORE_ALL_BURSTS 1200
/* Beside a count of the loop: a branch's ratio, and trips that lead to no count. */
#define BRANCH_IMPORTANCE 0.05
#define TRIPS_IMPORTANCE 0.2
/* A chain with a loop that has so far outlasted its bursts: those are dear, and seldom pay. */
#define OUTLASTED_IMPORTANCE 0.02
#define SURVEY_AGAIN_NS (10 * NS_PER_SECOND)
/* A chain that promises this error is tried before any survey, if it ends in a count. */
#define UNSURVEYED_ERROR 0.05
/* One that bursts have been spent on is kept, unless another promises this much of its error. */
#define WORTH_A_CHANGE 0.7
#define WORST_ERROR 0.4
/* A chain that promises more has many links, and would starve the short ones. */
#define FAIR_ERROR 0.1

static bool has_count(const Ladder *ladder, BlockId block, double most_error)
{
	return ladder_find_lasting_error(ladder, block) <= most_error;
}

/* The block's share of all time if it is a hot branch of the loop with no count, or else 0. */
static double branch_share(const Ladder *ladder, const HotLoop *loop, guint block)
{
	const Census *census = ladder_census(ladder);
	double share = census_function(census, loop->function)->time[block].weight /
		       census_total_time(census).weight;

	return share >= LEAST_BRANCH_SHARE &&
			       function_block(loop->code, block)->loop == (gint)loop->loop &&
			       !has_count(ladder, (BlockId){ loop->function, block },
					  GOOD_BRANCH_ERROR) &&
			       block_is_optional(loop->code, block)
		       ? share
		       : 0;
}

bool climb_is_needed(const Ladder *ladder, const HotLoop *loop)
{
	BlockId header = { loop->function, function_loop(loop->code, loop->loop)->header };
	double samples = census_total_time(ladder_census(ladder)).samples;

	if (loop->share * samples < SAMPLES_BEFORE_BURSTS && samples < SAMPLES_BEFORE_ALL_BURSTS)
		return false;
	for (guint i = 0; i < loop->code->blocks->len; i++)
		if (branch_share(ladder, loop, i) > 0)
			return true;
	return !has_count(ladder, header, LADDER_GOOD_ERROR);
}

static void want(const Ladder *ladder, GArray *wants, Want wanted, double importance)
{
	bool is_new = true;

	if (wanted.gauge->is_too_dear)
		return;
	for (guint i = 0; i < wants->len; i++)
		is_new &= g_array_index(wants, Want, i).gauge != wanted.gauge;
	wanted.gauge->importance = importance + (is_new ? 0 : wanted.gauge->importance);
	wanted.nest = ladder->nest;
	g_array_append_val(wants, wanted);
}

static void want_links(const Ladder *ladder, GArray *wants, guint top, double importance)
{
	for (guint rung = 1; rung <= top; rung++) {
		Want link = { ERRAND_ROUNDS, .outer = rung, .block = *ladder_rung(ladder, rung - 1),
			      .gauge = ladder_link(ladder, rung) };

		if (!link.gauge)
			continue;
		if (link.gauge->round_ns == 0 && isfinite(ladder_rate(ladder, rung)->gap_ns))
			link.gauge->round_ns = ladder_rate(ladder, rung)->gap_ns;
		want(ladder, wants, link, importance);
	}
}

static void want_rate(const Ladder *ladder, GArray *wants, ErrandKind kind, guint rung,
		      double importance)
{
	want(ladder, wants,
	     (Want){ kind, .outer = rung, .block = *ladder_rung(ladder, rung),
		     .gauge = ladder_rate(ladder, rung) },
	     importance);
}

static bool is_outlasted(const Ladder *ladder, guint rung)
{
	const Gauge *link = ladder_link(ladder, rung);

	return link && ratio_excess_cuts(link->ratio) > 0;
}

/* From 1 for a block with no count without bursts, to 0 for one with an exact count. */
static double find_doubt(const Ladder *ladder, BlockId block)
{
	Measure executions = estimate_executions(ladder->unaided, block);

	return measure_is_known(executions) ? MIN(pow(executions.error / ROUGH_ERROR, 2), 1) : 1;
}

static bool needs_survey(const Gauge *rate)
{
	return rate->gap_ns == 0 ||
	       (isinf(rate->gap_ns) && clock_now_ns() - rate->surveyed_ns > SURVEY_AGAIN_NS);
}

/* Where a chain can end. Zeros stand for nowhere. */
typedef struct {
	guint rung;
	ErrandKind kind;
	double error; /* Of the whole chain. */
	double importance;
} Ending;

typedef struct {
	double importance;
	double variance; /* That the links so far are likely to add. */
	Ending best;
	Ending survey; /* The first rung that needs one. */
} Search;

static void consider(Search *search, guint rung, Prospect prospect, double weight)
{
	double error = sqrt(search->variance + pow(prospect.error, 2));

	if (error < WORST_ERROR &&
	    (search->best.importance == 0 || weight * error < search->best.error))
		search->best = (Ending){ rung, prospect.kind, weight * error,
					 search->importance * MIN(pow(FAIR_ERROR / error, 2), 1) };
}

/* False if no rung from this one on can do better. */
static bool try_rung(const Ladder *ladder, guint rung, Search *search)
{
	const Gauge *rate = ladder_rate(ladder, rung);

	search->variance += rung > 0 ? prospect_of_step(ladder, rung) : 0;
	if ((search->best.importance > 0 &&
	     sqrt(search->variance + pow(PROSPECT_LEAST_ERROR, 2)) >= search->best.error) ||
	    (search->survey.importance > 0 && sqrt(search->variance) > UNSURVEYED_ERROR))
		return false;
	search->importance *= is_outlasted(ladder, rung) ? OUTLASTED_IMPORTANCE : 1;

	Prospect counted = prospect_of_samples(ladder, rung);
	consider(search, rung, counted, 1);
	if (counted.error <= UNSURVEYED_ERROR)
		search->survey.importance = 0;
	if (counted.error <= UNSURVEYED_ERROR || !ladder_find_timing_addr(ladder, rung))
		return true;
	if (needs_survey(rate)) {
		if (search->survey.importance == 0)
			search->survey =
				(Ending){ rung, ERRAND_SURVEY, .importance = search->importance };
		return true;
	}
	if (isfinite(rate->gap_ns))
		consider(search, rung, prospect_of_timing(ladder, rung),
			 rate->spacing_ns > 0 ? WORTH_A_CHANGE : 1);
	return isfinite(rate->gap_ns);
}

static void want_count(const Ladder *ladder, GArray *wants, double share)
{
	Search search = { .importance = share };
	const Ending *best = &search.best;
	guint rung = 0;

	while (rung < ladder->nest->count && (rung == 0 || ladder_can_reach(ladder, rung)) &&
	       try_rung(ladder, rung, &search))
		rung++;
	if (search.survey.importance > 0)
		want_rate(ladder, wants, ERRAND_SURVEY, search.survey.rung,
			  search.survey.importance);
	else if (best->rung == 0 && ladder->nest->count > 1 && ladder_can_reach(ladder, 1))
		want_links(ladder, wants, 1,
			   share * TRIPS_IMPORTANCE *
				   (is_outlasted(ladder, 1) ? OUTLASTED_IMPORTANCE : 1));
	if (best->importance == 0)
		return;
	want_links(ladder, wants, best->rung, best->importance);
	if (best->kind != ERRAND_ROUNDS)
		want_rate(ladder, wants, best->kind, best->rung, best->importance);
	if (best->kind == ERRAND_LAPS)
		ladder_rate(ladder, best->rung)->stopwatch.work_variation =
			ladder_find_work_variation(ladder, best->rung);
}

static void want_branches(const Ladder *ladder, GArray *wants, const HotLoop *loop)
{
	const Rung *header = ladder_rung(ladder, 0);
	Rung block = *header;

	for (block.id.block = 0; block.id.block < loop->code->blocks->len; block.id.block++) {
		double share = branch_share(ladder, loop, block.id.block);

		if (share > 0)
			want(ladder, wants,
			     (Want){ ERRAND_ROUNDS, .block = block,
				     .gauge = gauges_find_ratio(ladder->gauges, &block, header) },
			     share * BRANCH_IMPORTANCE);
	}
}

void climb_add_wants(const Ladder *ladder, const HotLoop *loop, GArray *wants)
{
	want_count(ladder, wants, loop->share * find_doubt(ladder, ladder_rung(ladder, 0)->id));
	want_branches(ladder, wants, loop);
}
