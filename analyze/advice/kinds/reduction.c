/* A sum, product or extreme that is gathered in too few variables. */
#include "analyze/advice/case.h"
#include "analyze/advice/overlap.h"

#define MOST_PARTS 8

static bool is_stored(const Body *body, const Value *sum)
{
	BODY_FOR_EACH (value, body)
		for (guint i = 0; value->access && value->access->stores && i < value->input_count;
		     i++)
			if (body->values[value->inputs[i].producer].component == sum->component)
				return true;
	return false;
}

void advise_reduction(Case *loop)
{
	const Bounds *bounds = loop->bounds;
	double floor_cycles = overlap_floor(bounds);
	guint parts = 2;
	const Value *sum = NULL;

	while (parts < MOST_PARTS && parts * floor_cycles * loop->runs_at_once < bounds->recurrence)
		parts *= 2;
	BODY_FOR_EACH (value, &loop->body) {
		if (value->cycle != CYCLE_REDUCTION)
			continue;
		case_scale(loop, value)->latency = 1.0F / (float)parts;
		if (value->is_critical && value_is_arithmetic(value))
			sum = value;
	}
	/* Each part needs a few iterations to itself. */
	if (!sum || case_has_advice(loop, "alias") || case_runs_less_than(loop, 4 * parts))
		return;
	const char *noun = sum->op == OP_MULTIPLY  ? "product"
			   : sum->op == OP_MIN_MAX ? "extreme"
						   : "sum";
	bool may_reorder = sum->float_bytes && !sum->packed_bits && !loop->build.reassociates &&
			   case_takes_options(loop);

	if (may_reorder && case_is_in_header(loop, "stl_numeric.h")) {
		case_advise(
			loop, case_gain(loop), sum->instruction->address,
			"Each step of the %s at %s waits for the one before. Use std::reduce or "
			"std::transform_reduce, which may regroup it; the rounding will differ.",
			noun, value_place(loop, sum).text);
		return;
	}
	case_advise(
		loop, case_gain(loop), sum->instruction->address,
		"Each step of the %s at %s waits for the one before. Keep %u%s partial results%s "
		"and combine them after the loop%s%s.",
		noun, value_place(loop, sum).text, parts, sum->packed_bits ? " vectors of" : "",
		is_stored(&loop->body, sum) ? " in local variables" : "",
		may_reorder ? ", or let the compiler do so with an OpenMP simd reduction or -O3 "
			      "-ffast-math"
			    : "",
		sum->float_bytes && sum->op != OP_MIN_MAX ? "; the rounding will differ" : "");
}
