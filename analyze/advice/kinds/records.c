/* Scalar work that would vectorize, but for the layout of its data in records. */
#include "analyze/advice/case.h"

static guint count_fields(const Value *value)
{
	return (guint)(ABS(value->stream->step_bytes) / MAX(value->access->size_bytes, 1));
}

/* An unrolled loop also steps over several elements, but over as many in every array, and does the
 * same to each. */
static bool treats_fields_alike(const Body *body, guint fields)
{
	guint counts[OP_CALL + 1] = { 0 };

	BODY_FOR_EACH (value, body) {
		if (value_moves(value) && count_fields(value) != fields)
			return false;
		counts[value->op] += value->is_data && value_is_arithmetic(value);
	}
	for (Op op = 0; op <= OP_CALL; op++)
		if (counts[op] % fields)
			return false;
	return true;
}

/* NULL unless the loop treats the fields of some record each in its own way. */
static const Value *find_record(const Body *body)
{
	const Value *widest = NULL;

	BODY_FOR_EACH (value, body)
		if (value_moves(value) && (!widest || count_fields(value) > count_fields(widest)))
			widest = value;
	/* Compilers take pairs apart cheaply. */
	return widest && count_fields(widest) > 2 &&
			       !treats_fields_alike(body, count_fields(widest))
		       ? widest
		       : NULL;
}

static bool computes(const Body *body)
{
	BODY_FOR_EACH (value, body)
		if (value->is_data && value_is_arithmetic(value))
			return true;
	return false;
}

/* It takes the place of the advice to vectorize, whose gain it keeps as a guess. */
void advise_records(Case *loop)
{
	const Advice *vectorize = case_find_advice(loop, "vectorize");
	const Value *record = vectorize ? find_record(&loop->body) : NULL;

	if (!record)
		return;
	double gain = vectorize->gain;

	g_array_remove_index(loop->advice, (guint)(vectorize - (Advice *)loop->advice->data));
	/* A loop that only copies is there to make the records, or to take them apart. */
	if (!computes(&loop->body))
		return;
	loop->basis = GAIN_GUESSED;
	case_advise(loop, gain, record->instruction->address,
		    "The work at %s is scalar, on records of %" G_GINT64_FORMAT
		    " bytes. Vectors would have to gather each field, so options and directives "
		    "alone gain little. Give each field an array of its own, and then have the "
		    "loop vectorized.",
		    value_place(loop, record).text, ABS(record->stream->step_bytes));
}
