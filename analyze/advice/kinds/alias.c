/* A value that is stored and loaded again on its way to the next iteration. */
#include "analyze/advice/case.h"
#include "analyze/advice/op.h"
#include "analyze/effects.h"

static bool reloads(const Value *value)
{
	return value->access && !value->is_stack_slot && value->access->source >= 0 &&
	       value->access->source_distance <= 1 && value->cycle != CYCLE_NONE &&
	       !instruction_is_atomic(value->instruction);
}

static float latency_without_load(const Case *loop, const Value *value)
{
	guint latency = value->op == OP_MOVE ? 0 : 1;

	if (value->float_bytes && value_is_arithmetic(value))
		latency = op_cost(loop->model, value->op, value->float_bytes, 0).latency;
	return (float)latency / (float)MAX(MAX(value->cost->latency, value->chain_latency), 1);
}

static bool has_check(const Case *loop)
{
	BODY_FOR_EACH (value, &loop->body)
		if (function_block_is_check(loop->facts->function, case_block_of(loop, value)))
			return true;
	return false;
}

void advise_alias(Case *loop)
{
	const Value *critical = NULL;

	BODY_FOR_EACH (value, &loop->body) {
		if (!reloads(value))
			continue;
		case_scale(loop, value)->latency = latency_without_load(loop, value);
		if (value->is_critical)
			critical = value;
	}
	if (!critical)
		return;
	case_advise(
		loop, case_gain(loop), critical->instruction->address,
		"%s at %s goes through memory to the next iteration, since another access might "
		"touch it%s. Keep it in a local variable%s.",
		value_moves(critical) ? "The element that was just stored and is read"
				      : "The variable that is updated",
		value_place(loop, critical).text,
		has_check(loop) ? ", or a check end the loop early" : "",
		loop->build.is_fortran || !case_takes_options(loop)
			? ""
			: ", or declare the pointers restrict");
}
