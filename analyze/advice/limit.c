#include "analyze/advice/limit.h"

#include "analyze/advice/access.h"
#include "analyze/advice/overlap.h"
#include "analyze/advice/spots.h"
#include "analyze/effects.h"

/* Measured over predicted cycles. A core that is shared with a busy sibling comes near it by
 * itself. */
#define WIDE_GAP 2.0
/* Bad alignment alone can cost a tiny loop a cycle. */
#define WIDE_GAP_CYCLES 1.5
/* Even a busy machine's memory streams faster, so something else is wrong. */
#define LEAST_BYTES_PER_CYCLE 0.25
/* Of the model's bound. */
#define BEATEN_FRACTION 0.85
/* A mispredicted exit and a little work; a cache miss would take longer. */
#define MOST_SHORT_RUN_CYCLES 60
#define LONG_PATH 24

static double least_cycles(const LoopFacts *facts)
{
	return MAX(facts->measured_cycles, facts->least_cycles);
}

static bool has_wide_gap(const Case *loop)
{
	return loop->least_gap >= WIDE_GAP &&
	       case_predicted_cycles(loop) * (loop->least_gap - 1) >= WIDE_GAP_CYCLES;
}

static bool streams_too_slowly(const Case *loop)
{
	const Metrics *metrics = &loop->facts->path->metrics;

	return access_pattern(&loop->body, loop->culprit) == PATTERN_DENSE &&
	       metrics->bytes_loaded + metrics->bytes_stored <
		       LEAST_BYTES_PER_CYCLE * least_cycles(loop->facts);
}

static bool beats_bound(const Case *loop, double bound)
{
	const LoopFacts *facts = loop->facts;

	/* Another path may be shorter. */
	return loop->gap > 0 && !facts->has_other_paths &&
	       facts->measured_cycles * (1 + facts->measured_error) < BEATEN_FRACTION * bound;
}

/* A run that ends on its data ends in a wrong guess, which discards the runs after it. One that
 * beats its chain has overlapped, whatever the code shows. */
static double count_runs_at_once(const Case *loop)
{
	const Uarch *uarch = model_uarch(loop->model);
	double runs = overlap_count_runs(uarch, loop->bounds, loop->facts->trips,
					 loop->facts->trips_spread);

	if (loop->core_limit != LIMIT_RECURRENCE || runs < LEAST_GAIN || loop->body.has_call ||
	    loop->facts->enters_inner_loops)
		return 1;
	return beats_bound(loop, loop->bounds->overall) ||
			       (!case_ends_on_data(loop) &&
				overlap_starts_afresh(uarch, loop->facts))
		       ? runs
		       : 1;
}

/* A load that hits L1 is often the last to finish too, and then has nearly all the samples. So
 * they say which access waits, but it takes a measured gap, or a pattern that can hardly hit, to
 * say that one does. */
static bool find_memory_wait(Case *loop)
{
	double shares[PATTERN_CHASE + 1] = { 0 };
	double moving = 0;

	BODY_FOR_EACH (value, &loop->body) {
		if (!value_moves(value) || value->share <= 0 ||
		    access_pattern(&loop->body, value) == PATTERN_TABLE ||
		    (!has_wide_gap(loop) && spots_is_slow_anyway(loop, value)))
			continue;
		moving += value->share;
		shares[access_pattern(&loop->body, value)] += value->share;
		if (!loop->culprit || value->share > loop->culprit->share)
			loop->culprit = value;
	}
	double hostile = shares[PATTERN_STRIDED] + shares[PATTERN_CHASE];

	loop->waiting_share = moving;
	loop->is_in_doubt = loop->gap <= 0 && moving >= 0.6;
	if (has_wide_gap(loop))
		return loop->culprit && moving >= 0.4 && !streams_too_slowly(loop);
	/* The rest of a long path takes cycles to retire, and this takes many times as long. */
	if (loop->gap <= 0 && loop->body.count >= LONG_PATH && loop->culprit &&
	    loop->culprit->share >= 0.7)
		return true;
	return hostile + (loop->gap > 0 ? shares[PATTERN_VARIABLE] : 0) >= 0.5;
}

static bool waits_on_branches(const Case *loop)
{
	const Spot *spot = &loop->spots[SPOT_BRANCH];
	double even_share = (double)spot->count / loop->body.count;

	return spot->share >=
	       (has_wide_gap(loop) ? MAX(0.2, even_share) : MAX(0.4, 2 * even_share));
}

static bool find_atomic_wait(Case *loop)
{
	const Value *hottest = NULL;

	loop->waiting_share = 0;
	BODY_FOR_EACH (value, &loop->body) {
		if (!instruction_is_atomic(value->instruction))
			continue;
		loop->waiting_share += value->share;
		if (!hottest || value->share > hottest->share)
			hottest = value;
	}
	loop->culprit = loop->waiting_share >= 0.4 ? hottest : NULL;
	return loop->culprit;
}

static Limit modelled_limit(const Case *loop)
{
	static const Limit limits[] = {
		[BOUND_FRONT_END] = LIMIT_FRONT_END,
		[BOUND_DISPATCH] = LIMIT_PORTS,
		[BOUND_DIVIDE] = LIMIT_DIVIDER,
		[BOUND_RECURRENCE] = LIMIT_RECURRENCE,
	};
	const Bounds *bounds = loop->bounds;

	/* Every loop has a counter; a tie with it says nothing. */
	if (bounds->greatest == BOUND_RECURRENCE && bounds->recurrence <= 1 &&
	    bounds->front_end >= bounds->recurrence)
		return LIMIT_FRONT_END;
	return limits[bounds->greatest];
}

static Limit find_limit(Case *loop)
{
	const LoopFacts *facts = loop->facts;
	bool may_wait =
		facts->samples >= LEAST_SAMPLES && (loop->gap <= 0 || loop->gap >= NARROW_GAP);

	if (loop->body.has_call && facts->callee_share >= 0.5)
		return facts->inner_loops_call_most ? LIMIT_INNER_LOOPS : LIMIT_CALLS;
	if (facts->samples >= LEAST_SAMPLES && find_atomic_wait(loop))
		return LIMIT_ATOMICS;
	if (may_wait && waits_on_branches(loop))
		return LIMIT_BRANCHES;
	if (has_wide_gap(loop) && facts->trips > 0 && facts->trips < FEW_TRIPS && loop->gap > 0 &&
	    facts->measured_cycles * facts->trips < MOST_SHORT_RUN_CYCLES)
		return LIMIT_SHORT_TRIPS;
	if (may_wait && find_memory_wait(loop))
		return LIMIT_MEMORY;
	if (facts->enters_inner_loops)
		return LIMIT_INNER_LOOPS;
	if (loop->body.has_call)
		return LIMIT_CALLS;
	if (!loop->body.repeats && loop->core_limit == LIMIT_RECURRENCE)
		return LIMIT_SHORT_TRIPS;
	if (facts->samples >= LEAST_SAMPLES && loop->body.share < LEAST_PATH_SHARE)
		return LIMIT_MANY_PATHS;
	if (beats_bound(loop, overlap_bound(loop->bounds, loop->runs_at_once)))
		return LIMIT_MODEL_WRONG;
	if (has_wide_gap(loop))
		return LIMIT_UNEXPLAINED;
	if (loop->runs_at_once > 1 && loop->bounds->recurrence / loop->runs_at_once <
					      LEAST_GAIN * overlap_floor(loop->bounds))
		return LIMIT_OVERLAP;
	return loop->core_limit;
}

void limit_find(Case *loop)
{
	const LoopFacts *facts = loop->facts;

	if (!facts->enters_inner_loops && !loop->body.has_call && case_predicted_cycles(loop) > 0) {
		loop->gap = facts->measured_cycles / case_predicted_cycles(loop);
		loop->least_gap = least_cycles(facts) / case_predicted_cycles(loop);
	}
	if (facts->samples >= LEAST_SAMPLES)
		spots_find(loop);
	loop->core_limit = modelled_limit(loop);
	loop->runs_at_once = count_runs_at_once(loop);
	loop->limit = find_limit(loop);
	loop->is_in_doubt &= loop->limit != LIMIT_MEMORY && case_does_own_work(loop);
}

const char *limit_name(Limit limit)
{
	static const char *const names[] = {
		[LIMIT_RECURRENCE] = "recurrence",
		[LIMIT_DIVIDER] = "divider",
		[LIMIT_PORTS] = "ports",
		[LIMIT_FRONT_END] = "front-end",
		[LIMIT_MEMORY] = "memory",
		[LIMIT_BRANCHES] = "branches",
		[LIMIT_ATOMICS] = "atomics",
		[LIMIT_CALLS] = "calls",
		[LIMIT_INNER_LOOPS] = "inner-loops",
		[LIMIT_SHORT_TRIPS] = "short-trips",
		[LIMIT_OVERLAP] = "overlap",
		[LIMIT_MANY_PATHS] = "many-paths",
		[LIMIT_UNEXPLAINED] = "unexplained",
		[LIMIT_MODEL_WRONG] = "model-wrong",
	};

	return names[limit];
}
