/* A loop that was compiled without optimization keeps every variable on the stack. */
#include "analyze/advice/case.h"

/* No optimizing compiler starts each iteration with nothing in its registers. */
static bool looks_unoptimized(const Body *body)
{
	guint slots = 0;
	bool carries = false;

	BODY_FOR_EACH (value, body) {
		for (guint i = 0; i < value->input_count; i++)
			if (value->inputs[i].is_carried && value->inputs[i].reg >= 0 &&
			    !value->is_stack_slot && value->op != OP_OTHER)
				return false;
		if (!value->is_stack_slot)
			continue;
		slots += value->instruction->operands[value->access->operand].mem.base ==
			 ZYDIS_REGISTER_RBP;
		carries |= value->access->source >= 0 && value->access->source_distance > 0;
	}
	return carries && 4 * slots >= body->count;
}

void advise_optimize(Case *loop)
{
	const Build *build = &loop->build;

	if (build->has_options ? !g_str_equal(build->level, "-O0")
			       : !case_takes_options(loop) || !looks_unoptimized(&loop->body))
		return;
	BODY_FOR_EACH (value, &loop->body) {
		bool is_bookkeeping = !value->is_vector && !value->is_data &&
				      value->op != OP_COMPARE && value->op != OP_BRANCH;

		if (value->is_copy || is_bookkeeping ||
		    (value->is_stack_slot && value->op == OP_MOVE))
			*case_scale(loop, value) = (InstructionScale){ 0, 0 };
	}
	double gain = case_gain(loop);
	Advice *advice = case_advise(loop, gain < LEAST_GAIN ? 0 : gain,
				     loop->body.values->instruction->address,
				     "The code at %s %s without optimization, and keeps its "
				     "variables in memory. Build it "
				     "with -O2 or -O3.",
				     value_place(loop, loop->body.values).text,
				     build->has_options ? "was built" : "looks built");

	advice->is_for_build = true;
}
