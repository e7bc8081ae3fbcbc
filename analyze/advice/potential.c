#include "analyze/advice/potential.h"

#include "analyze/advice/access.h"

static void drop_scalar_integers(Case *loop)
{
	if (!loop->facts->path->metrics.flop)
		return;
	BODY_FOR_EACH (value, &loop->body)
		if (!value->is_vector && !value->is_data && value->cycle == CYCLE_NONE &&
		    value->op != OP_BRANCH && value->op != OP_COMPARE)
			*case_scale(loop, value) = (InstructionScale){ 0, 0 };
}

/* A true recurrence stays as it is, and so does an access that would need a gather. */
static void widen(Case *loop, bool everything)
{
	const InstructionClass *classes = loop->facts->path->classes;
	guint bits = uarch_vector_bits(model_uarch(loop->model));
	guint used_bits = 32;

	BODY_FOR_EACH (value, &loop->body)
		if (value->is_data && value->op != OP_BRANCH && !value->is_copy)
			used_bits = MAX(used_bits, classes[value - loop->body.values].data_bits);
	float factor = MIN(1, (float)used_bits / (float)bits);

	BODY_FOR_EACH (value, &loop->body)
		if (value->cycle != CYCLE_RECURRENCE &&
		    (everything ? access_pattern(&loop->body, value) <= PATTERN_GAPPED
				: value->float_bytes && value_is_arithmetic(value)))
			*case_scale(loop, value) = (InstructionScale){ factor, factor };
}

void potential_find(Case *loop, double *gains)
{
	if (loop->limit == LIMIT_UNKNOWN ||
	    (loop->limit > LIMIT_FRONT_END && loop->limit != LIMIT_OVERLAP) ||
	    loop->facts->is_generated)
		return;
	bool can_widen = !case_ends_on_data(loop);

	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++) {
		case_reset(loop);
		if (rewrite == REWRITE_NO_SCALAR_INTEGER)
			drop_scalar_integers(loop);
		else if (can_widen)
			widen(loop, rewrite == REWRITE_FULLY_VECTORIZED);
		gains[rewrite] = case_gain(loop);
	}
}
