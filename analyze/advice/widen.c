#include "analyze/advice/widen.h"

#include <math.h>

#include "analyze/advice/access.h"
#include "analyze/advice/op.h"
#include "analyze/advice/overlap.h"
#include "analyze/effects.h"

/* What a core's own caches hold, and its share of the last one. */
#define NEAR_CACHE_BYTES (1 << 20)
#define FAR_CACHE_BYTES (32 << 20)
/* How much faster data streams from the last cache than from memory. */
#define FAR_CACHE_SPEED 1.5

/* The test that a compiler adds to a square root, so that the library can set errno. */
static bool guards_root(const Case *loop, const Value *branch)
{
	const Body *body = &loop->body;
	const Value *compare =
		branch->input_count ? &body->values[branch->inputs[0].producer] : NULL;

	if (!compare || !compare->float_bytes)
		return false;
	for (const Value *next = branch + 1; next < MIN(branch + 4, body->values + body->count);
	     next++)
		if (next->op == OP_ROOT)
			return case_guards_call(loop, branch->instruction->address);
	return false;
}

bool widen_is_possible(const Case *loop)
{
	const Body *body = &loop->body;
	guint branches = 0;
	bool has_counter = false;

	BODY_FOR_EACH (value, body) {
		if (value->op == OP_CALL || value->cycle == CYCLE_RECURRENCE ||
		    instruction_is_atomic(value->instruction))
			return false;
		has_counter |= value->cycle == CYCLE_COUNTER;
		if (value_is_conditional_branch(value) && !guards_root(loop, value) &&
		    (value->is_data || ++branches > 1))
			return false;
	}
	BODY_FOR_EACH (value, body)
		if (access_pattern(body, value) > PATTERN_DENSE)
			return false;
	return has_counter;
}

const char *widen_further(const Case *loop)
{
	return uarch_has_full_512(model_uarch(loop->model))
		       ? " This CPU's 512-bit vectors can nearly double the gain, if the arrays "
			 "are aligned to 64 bytes."
		       : "";
}

void widen_scale(Case *loop, double factor, guint bits)
{
	BODY_FOR_EACH (value, &loop->body) {
		InstructionScale *scale = case_scale(loop, value);

		*scale = (InstructionScale){ (float)(1 / factor), (float)(1 / factor) };
		/* A divider is seldom as wide as the registers. */
		if (value->float_bytes && value->cost->divider_cycles > 0 &&
		    value_is_arithmetic(value))
			scale->work *= op_cost(loop->model, value->op, value->float_bytes, bits)
					       .divider_cycles /
				       value->cost->divider_cycles;
	}
}

double widen_transfer_cycles(const Case *loop, const Streams *streams, double trips)
{
	double speed = uarch_streamed_bytes_per_cycle(model_uarch(loop->model));
	double bytes = 0;

	for (guint i = 0; i < streams->stream_count; i++)
		bytes += fabs((double)streams->streams[i].step_bytes);
	if (trips > 0 && bytes * trips <= NEAR_CACHE_BYTES)
		return 0;
	return bytes / (bytes * trips <= FAR_CACHE_BYTES ? FAR_CACHE_SPEED * speed : speed);
}

double widen_gain(const Case *loop)
{
	double trips = loop->facts->trips;
	double transfer = trips > 0 ? widen_transfer_cycles(loop, loop->body.streams, trips) : 0;

	return case_gain_between(
		loop, widen_overlap(overlap_bound(loop->bounds, loop->runs_at_once), transfer),
		widen_overlap(case_cycles(loop), transfer));
}

double widen_overlap(double work_cycles, double transfer_cycles)
{
	return hypot(work_cycles, transfer_cycles);
}
