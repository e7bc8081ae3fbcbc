#include "analyze/advice/widen.h"

#include "analyze/advice/access.h"
#include "analyze/advice/op.h"
#include "analyze/effects.h"

/* The test that a compiler adds to a square root, so that the library can set errno. */
static bool guards_root(const Body *body, const Value *branch)
{
	const Value *compare =
		branch->input_count ? &body->values[branch->inputs[0].producer] : NULL;

	if (!compare || !compare->float_bytes)
		return false;
	for (const Value *next = branch + 1; next < MIN(branch + 4, body->values + body->count);
	     next++)
		if (next->op == OP_ROOT)
			return true;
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
		if (value_is_conditional_branch(value) && !guards_root(body, value) &&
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
