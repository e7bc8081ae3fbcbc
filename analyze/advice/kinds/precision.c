/* Vector divides and square roots in double precision, where the divider is the limit. */
#include "analyze/advice/case.h"
#include "analyze/advice/op.h"

void advise_precision(Case *loop)
{
	const Value *first = NULL;

	/* It costs accuracy, so it is the last resort. */
	if (case_has_advice(loop, "reciprocal") || case_has_advice(loop, "vectorize") ||
	    case_has_advice(loop, "conversion"))
		return;
	BODY_FOR_EACH (value, &loop->body) {
		InstructionScale *scale = case_scale(loop, value);

		if (value->float_bytes != 8)
			continue;
		if (value->packed_bits)
			scale->work = 0.5F;
		if (!value_is_arithmetic(value) || value->cost->divider_cycles <= 0)
			continue;
		scale->work *=
			op_cost(loop->model, value->op, 4, value->packed_bits).divider_cycles /
			op_cost(loop->model, value->op, 8, value->packed_bits).divider_cycles;
		first = first ? first : value;
	}
	if (!first || !first->packed_bits)
		return;
	case_advise(loop, case_gain(loop), first->instruction->address,
		    "The %s at %s is in double precision. If 7 digits are enough there, use single "
		    "precision, which has twice the lanes and a faster divider.",
		    first->op == OP_ROOT ? "square root" : "divide", value_place(loop, first).text);
}
