/* A recurrence whose carried value enters a sum or product early, and so waits at each step. */
#include "analyze/advice/case.h"
#include "analyze/advice/cycles.h"

/* Whether a step could be done first, off the chain, because it only extends the one before. */
static bool extends_last_step(const Body *body, const Value *value)
{
	const Input *input = NULL;

	if (value->cycle != CYCLE_RECURRENCE || !value->float_bytes ||
	    cycles_count_inputs(body, value, &input) != 1 || input->is_carried || input->reg < 0)
		return false;
	const Value *last = &body->values[input->producer];

	if (last->user_count != 1)
		return false;
	if (value->op == OP_MULTIPLY)
		return last->op == OP_MULTIPLY;
	return cycles_only_adds(body, value) && (last->op == OP_ADD || last->op == OP_FMA);
}

/* A cycle that adds or subtracts two of its own values may be a compensated sum, whose order is
 * its whole point. */
static bool may_compensate(const Body *body)
{
	const Input *input = NULL;

	BODY_FOR_EACH (value, body)
		if (value->op == OP_ADD && value->float_bytes &&
		    cycles_count_inputs(body, value, &input) > 1)
			return true;
	return false;
}

void advise_reorder(Case *loop)
{
	const Value *first = NULL;
	guint steps = 0;

	BODY_FOR_EACH (value, &loop->body) {
		if (!extends_last_step(&loop->body, value))
			continue;
		case_scale(loop, value)->latency = 0;
		steps += value->is_critical;
		if (value->is_critical && !first)
			first = value;
	}
	if (!first || may_compensate(&loop->body))
		return;
	bool multiplies = first->op == OP_MULTIPLY;

	case_advise(
		loop, case_gain(loop), first->instruction->address,
		"At %s the value from the last iteration enters the %s early, so %u more step%s "
		"for it. %s; the rounding will differ.",
		value_place(loop, first).text, multiplies ? "product" : "sum", steps,
		steps == 1 ? " waits" : "s wait",
		multiplies ? "Multiply by it last, as in (a * b) * previous"
			   : "Add that term last, as in (a + b + c) + previous");
}
