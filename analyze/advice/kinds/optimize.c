/* A loop that was compiled without optimization keeps every variable on the stack. */
#include "analyze/advice/case.h"
#include "analyze/advice/unoptimized.h"

static bool is_loaded_before(const Body *body, const Value *load)
{
	for (const Value *value = body->values; value < load; value++)
		if (value->access && value->stream == load->stream &&
		    value->access->offset_bytes == load->access->offset_bytes)
			return true;
	return false;
}

static double find_gain(Case *loop)
{
	BODY_FOR_EACH (value, &loop->body) {
		bool is_bookkeeping = !value->is_vector && !value->is_data &&
				      value->op != OP_COMPARE && value->op != OP_BRANCH;
		bool is_idle_move =
			value->op == OP_MOVE && value->access &&
			(value->is_stack_slot ||
			 (value->access->loads && is_loaded_before(&loop->body, value)));

		if (value->is_copy || is_bookkeeping || is_idle_move)
			*case_scale(loop, value) = (InstructionScale){ 0, 0 };
	}
	if (loop->limit > LIMIT_FRONT_END)
		return case_gain(loop);
	/* What the bound leaves out here is mostly the wait for values that go through the stack.
	 */
	return gain_of_whole(loop->body.share,
			     MAX(loop->facts->measured_cycles, case_predicted_cycles(loop)) /
				     MAX(case_cycles(loop), 1));
}

void advise_optimize(Case *loop)
{
	if (loop->facts->is_generated || !unoptimized_is(loop->facts->function, &loop->build))
		return;
	double gain = find_gain(loop);
	Advice *advice = case_advise(
		loop, gain < LEAST_GAIN ? 0 : gain, loop->body.values->instruction->address,
		"The code at %s %s without optimization, and keeps its variables in memory. %s.",
		value_place(loop, loop->body.values).text,
		loop->build.has_options ? "was built" : "looks built",
		unoptimized_remedy(&loop->build));

	advice->is_for_build = true;
}
