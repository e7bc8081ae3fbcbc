/* A loop that needs more registers than there are, and keeps values on the stack. */
#include "analyze/advice/case.h"

#define LEAST_ACCESSES 4

void advise_spills(Case *loop)
{
	const Value *first = NULL;
	guint count = 0;

	BODY_FOR_EACH (value, &loop->body) {
		if (!value->is_stack_slot || value->op != OP_MOVE)
			continue;
		*case_scale(loop, value) = (InstructionScale){ 0, 0 };
		count++;
		if (!first || value->is_critical)
			first = value;
	}
	/* In doubt, the samples are on other accesses than these. */
	if (count < LEAST_ACCESSES || loop->is_in_doubt || case_has_advice(loop, "vectorize") ||
	    case_has_advice(loop, "wider") || loop->facts->is_generated)
		return;
	/* Several loops repeat some of the work of one. */
	loop->basis = GAIN_CEILING;
	case_advise(
		loop, case_gain(loop), first->instruction->address,
		"The loop has too few registers, and moves values to or from the stack %u times an "
		"iteration, as at %s. Split it into loops that each use fewer variables and "
		"arrays, "
		"or unroll it less.",
		count, value_place(loop, first).text);
}
