/* A small loop that runs so few iterations that counting them is much of its work. */
#include "analyze/advice/case.h"

/* Of a loop that a compiler would unroll whole. */
#define MOST_INSTRUCTIONS 30

void advise_unroll(Case *loop)
{
	const LoopFacts *facts = loop->facts;

	if (!case_runs_less_than(loop, FEW_TRIPS) || (facts->trips > 0 && facts->trips < 2) ||
	    !case_is_nested(loop) || loop->body.count > MOST_INSTRUCTIONS ||
	    facts->has_other_paths || facts->main_version_factor > 1 || facts->is_generated ||
	    case_ends_on_data(loop))
		return;
	/* Short runs overlap, so what one of them carries is no limit, before or after. */
	BODY_FOR_EACH (value, &loop->body)
		case_scale(loop, value)->latency = 0;
	double before =
		loop->limit == LIMIT_SHORT_TRIPS ? facts->measured_cycles : case_cycles(loop);

	BODY_FOR_EACH (value, &loop->body)
		if (value->cycle == CYCLE_COUNTER || value->op == OP_BRANCH)
			case_drop(loop, value);
	double after = case_cycles(loop);

	if (after <= 0)
		return;
	loop->basis = GAIN_GUESSED;
	case_advise(
		loop, before / after, loop->body.values->instruction->address,
		"The loop at %s %s. If that number is fixed, "
		"make it a constant, so that the compiler unrolls the loop; or else put a longer "
		"loop innermost.",
		value_place(loop, loop->body.values).text, case_few_trips(loop).text);
}
