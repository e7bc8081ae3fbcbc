#include "analyze/advice/limit.h"

#include "analyze/advice/access.h"

/* Measured over predicted cycles. A core that is shared with a busy sibling comes near the wide
 * one by itself. */
#define NARROW_GAP 1.3
#define WIDE_GAP 2.0
/* Bad alignment alone can cost a tiny loop a cycle. */
#define WIDE_GAP_CYCLES 1.5
/* Even a busy machine's memory streams faster, so something else is wrong. */
#define LEAST_BYTES_PER_CYCLE 0.25
/* Of the model's bound. */
#define BEATEN_FRACTION 0.85
#define FEW_TRIPS 8
/* A mispredicted exit and a little work; a cache miss would take longer. */
#define MOST_SHORT_RUN_CYCLES 60
#define LEAST_PATH_SHARE 0.5
#define LONG_PATH 24

static bool has_wide_gap(const Case *loop)
{
	return loop->gap >= WIDE_GAP &&
	       loop->facts->measured_cycles * (1 - 1 / loop->gap) >= WIDE_GAP_CYCLES;
}

static bool streams_too_slowly(const Case *loop)
{
	const Metrics *metrics = &loop->facts->path->metrics;

	return access_pattern(&loop->body, loop->culprit) == PATTERN_DENSE &&
	       metrics->bytes_loaded + metrics->bytes_stored <
		       LEAST_BYTES_PER_CYCLE * loop->facts->measured_cycles;
}

static bool beats_model(const Case *loop)
{
	const LoopFacts *facts = loop->facts;

	/* Runs of a short loop overlap, and another path may be shorter. */
	return loop->gap > 0 && !facts->has_other_paths &&
	       facts->measured_cycles * (1 + facts->measured_error) <
		       BEATEN_FRACTION * loop->bounds->overall;
}

/* Samples would gather here even with the data in L1. */
static bool is_slow_anyway(const Case *loop, const Value *value)
{
	return value->op == OP_DIVIDE || value->op == OP_ROOT ||
	       (value->is_critical && loop->bounds->greatest == BOUND_RECURRENCE &&
		access_pattern(&loop->body, value) < PATTERN_STRIDED);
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
		    (!has_wide_gap(loop) && is_slow_anyway(loop, value)))
			continue;
		moving += value->share;
		shares[access_pattern(&loop->body, value)] += value->share;
		if (!loop->culprit || value->share > loop->culprit->share)
			loop->culprit = value;
	}
	double hostile = shares[PATTERN_STRIDED] + shares[PATTERN_CHASE];

	loop->waiting_share = loop->memory_share = moving;
	loop->is_in_doubt = loop->gap <= 0 && moving >= 0.6;
	if (has_wide_gap(loop))
		return loop->culprit && moving >= 0.4 && !streams_too_slowly(loop);
	/* The rest of a long path takes cycles to retire, and this takes many times as long. */
	if (loop->gap <= 0 && loop->body.count >= LONG_PATH && loop->culprit &&
	    loop->culprit->share >= 0.7)
		return true;
	return hostile + (loop->gap > 0 ? shares[PATTERN_VARIABLE] : 0) >= 0.5;
}

/* After a wrong guess, the first instruction of the right way waits for the front end. One that
 * could be slow by itself is no evidence. */
static double restart_share(const Case *loop, const Block *block)
{
	const Function *function = loop->facts->function;
	double share = facts_share_at(loop->facts, block->address);
	gsize size_bytes = 0;
	const guint8 *code = function_code(function, block->address, &size_bytes);
	Instruction first;

	if (share <= 0 || !code || !instruction_decode(&first, block->address, code, size_bytes))
		return 0;
	BODY_FOR_EACH (value, &loop->body)
		if (value->instruction->address.value == block->address.value)
			return is_slow_anyway(loop, value) && value->cost->latency > 1 ? 0
			       : access_pattern(&loop->body, value) >= PATTERN_STRIDED ? 0
										       : share;
	return model_cost(loop->model, &first).divider_cycles > 0 ? 0 : share;
}

/* The time just after a branch, if both its ways stay in the loop. */
static double branch_share(const Case *loop, const Value *branch, GHashTable *counted)
{
	const Function *function = loop->facts->function;
	const Block *block = function_block(
		function, (guint)function_find_block(function, branch->instruction->address));
	double share = 0;

	if (case_can_leave(loop, branch))
		return 0;
	for (guint i = 0; i < block->successor_count; i++) {
		const Block *next =
			function_block(function, function_successor(function, block, i));

		if (g_hash_table_add(counted, (gpointer)next))
			share += restart_share(loop, next);
	}
	return share;
}

/* The time just after a block of an inner loop, on the way back into this one. */
static double exit_share(const Case *loop, const Block *inner, GHashTable *counted)
{
	const Function *function = loop->facts->function;
	double share = 0;

	if (inner->successor_count != 2 || inner->loop == NO_INDEX ||
	    function_loop(function, (guint)inner->loop)->parent != (gint)loop->facts->loop)
		return 0;
	for (guint i = 0; i < inner->successor_count; i++) {
		const Block *next =
			function_block(function, function_successor(function, inner, i));

		if (next->loop == (gint)loop->facts->loop &&
		    g_hash_table_add(counted, (gpointer)next))
			share += restart_share(loop, next);
	}
	return share;
}

static bool find_branch_wait(Case *loop)
{
	g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
	double sum = 0;
	double most = 0;

	BODY_FOR_EACH (value, &loop->body) {
		double share = value_is_conditional_branch(value) && value->is_data
				       ? branch_share(loop, value, counted)
				       : 0;

		sum += share;
		if (share > most) {
			most = share;
			loop->branch = value->instruction->address;
		}
	}
	/* Inner loops that are too short to have much time, as in a sort, end when they please. */
	for (guint i = 0; sum > 0 && loop->facts->enters_inner_loops &&
			  loop->facts->own_share >= 0.5 && i < loop->facts->function->blocks->len;
	     i++)
		sum += exit_share(loop, function_block(loop->facts->function, i), counted);
	double even_share = (double)g_hash_table_size(counted) / loop->body.count;

	loop->waiting_share = loop->branch_share = sum;
	return has_wide_gap(loop) ? sum >= MAX(0.2, even_share) : sum >= MAX(0.4, 2 * even_share);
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
		return LIMIT_CALLS;
	if (facts->samples >= LEAST_SAMPLES && find_atomic_wait(loop))
		return LIMIT_ATOMICS;
	if (may_wait && find_branch_wait(loop))
		return LIMIT_BRANCHES;
	if (has_wide_gap(loop) && facts->trips > 0 && facts->trips < FEW_TRIPS &&
	    facts->measured_cycles * facts->trips < MOST_SHORT_RUN_CYCLES)
		return LIMIT_SHORT_TRIPS;
	if (may_wait && find_memory_wait(loop))
		return LIMIT_MEMORY;
	if (facts->enters_inner_loops)
		return LIMIT_INNER_LOOPS;
	if (loop->body.has_call)
		return LIMIT_CALLS;
	if (facts->samples >= LEAST_SAMPLES && loop->body.share < LEAST_PATH_SHARE)
		return LIMIT_MANY_PATHS;
	if (beats_model(loop))
		return LIMIT_MODEL_WRONG;
	if (has_wide_gap(loop))
		return LIMIT_UNEXPLAINED;
	return modelled_limit(loop);
}

void limit_find(Case *loop)
{
	const LoopFacts *facts = loop->facts;

	if (!facts->enters_inner_loops && !loop->body.has_call && case_predicted_cycles(loop) > 0)
		loop->gap = facts->measured_cycles / case_predicted_cycles(loop);
	loop->limit = find_limit(loop);
	loop->is_in_doubt &= loop->limit <= LIMIT_FRONT_END;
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
		[LIMIT_MANY_PATHS] = "many-paths",
		[LIMIT_UNEXPLAINED] = "unexplained",
		[LIMIT_MODEL_WRONG] = "model-wrong",
	};

	return names[limit];
}
