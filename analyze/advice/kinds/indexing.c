/* A floating-point loop whose pace is set by the integer work for its addresses. */
#include "analyze/advice/case.h"

#define LEAST_INSTRUCTIONS 6
/* Some of that work always stays. */
#define REMAINING_WORK 0.25F

void advise_indexing(Case *loop)
{
	const Value *first = NULL;
	guint count = 0;
	bool computes = false;

	BODY_FOR_EACH (value, &loop->body) {
		computes |= value->float_bytes && value_is_arithmetic(value);
		if (value->is_vector || value->is_data || value->is_stack_slot ||
		    value->cycle != CYCLE_NONE || value->op >= OP_COMPARE || value->op == OP_OTHER)
			continue;
		case_scale(loop, value)->work = REMAINING_WORK;
		count++;
		if (!first || value->cost->latency > first->cost->latency)
			first = value;
	}
	if (!computes || count < LEAST_INSTRUCTIONS || case_has_advice(loop, "vectorize"))
		return;
	case_advise(
		loop, case_gain(loop), first->instruction->address,
		"%u of the loop's %u instructions work out indexes and addresses, as at %s. Use "
		"64-bit indexes that go up by a fixed step, and copy pointers and sizes to local "
		"variables before the loop.",
		count, loop->body.count, value_place(loop, first).text);
}
