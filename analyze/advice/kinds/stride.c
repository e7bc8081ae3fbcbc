/* An access that uses one element of each cache line. */
#include "analyze/advice/access.h"
#include "analyze/advice/case.h"
#include "analyze/effects.h"

#define NEARBY_BLOCKS 4

/* Whether the loop around this one moves a pointer on by one element. */
static bool outer_loop_steps_by(const LoopFacts *facts, guint size_bytes)
{
	const Function *function = facts->function;
	const Loop *loop = function_loop(function, facts->loop);
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	guint end = MIN(function->blocks->len, loop->header + NEARBY_BLOCKS);

	for (guint i = loop->header - MIN(loop->header, NEARBY_BLOCKS); i < end; i++)
		if (function_block(function, i)->loop == loop->parent)
			instruction_decode_block(function, function_block(function, i),
						 instructions);
	for (guint i = 0; i < instructions->len; i++) {
		const Instruction *add = &g_array_index(instructions, Instruction, i);
		gint64 step = 0;

		if (instruction_adds_constant(add, &step) && add->info.operand_width == 64 &&
		    step == size_bytes)
			return true;
	}
	return false;
}

/* Of two arrays that both go along their elements, neither would have most of the samples. */
static bool stands_out(const Case *loop, const Value *value)
{
	double dense_share = access_share(&loop->body, PATTERN_DENSE);

	return value == loop->culprit && value->share >= 2 * LEAST_SPOT_SHARE &&
	       value->share >= 4 * dense_share && dense_share > 0;
}

/* A stride that is set at run time may well be 1, unless it is seen to wait, or it is the outer
 * loop that goes along the elements. */
static const Value *find_strided(const Case *loop)
{
	if (loop->limit == LIMIT_MEMORY) {
		Pattern pattern = access_pattern(&loop->body, loop->culprit);

		return pattern == PATTERN_STRIDED || pattern == PATTERN_VARIABLE ? loop->culprit
										 : NULL;
	}
	BODY_FOR_EACH (value, &loop->body)
		if (access_pattern(&loop->body, value) == PATTERN_STRIDED)
			return value;
	BODY_FOR_EACH (value, &loop->body)
		if (access_pattern(&loop->body, value) == PATTERN_VARIABLE)
			return case_is_nested(loop) && value->access->size_bytes >= 4 &&
					       (stands_out(loop, value) ||
						outer_loop_steps_by(loop->facts,
								    value->access->size_bytes))
				       ? value
				       : NULL;
	return NULL;
}

static double gain_of_streaming(Case *loop, const Value *strided)
{
	double gain = MIN(case_waiting_gain(loop),
			  (double)CACHE_LINE_BYTES / MAX(strided->access->size_bytes, 1));
	double bytes = 0;

	if (loop->gap <= 0)
		return gain;
	BODY_FOR_EACH (value, &loop->body)
		if (value->stream == strided->stream)
			bytes += value->access->size_bytes *
				 (value->access->loads + value->access->stores);
	loop->basis = GAIN_MODELLED;
	return MIN(gain, loop->facts->measured_cycles *
				 uarch_streamed_bytes_per_cycle(model_uarch(loop->model)) /
				 MAX(bytes, 1));
}

/* Where the data is in the cache, an interchange still spreads a sum over many elements. */
static double find_gain(Case *loop, const Value *strided)
{
	if (loop->limit == LIMIT_MEMORY)
		return gain_of_streaming(loop, strided);
	BODY_FOR_EACH (value, &loop->body)
		if (value->cycle == CYCLE_REDUCTION && case_is_nested(loop))
			case_scale(loop, value)->latency = 0;
	double gain = case_gain(loop);

	return gain < LEAST_GAIN && (!loop->facts->samples || loop->is_in_doubt ||
				     (loop->gap <= 0 && stands_out(loop, strided)))
		       ? 0
		       : gain;
}

static const char *describe_change(const Case *loop)
{
	if (!case_is_nested(loop))
		return "Store those elements side by side, in an array of their own.";
	BODY_FOR_EACH (value, &loop->body)
		if (access_pattern(&loop->body, value) == PATTERN_DENSE)
			return "Interchange the loops or transpose the array; if that only makes "
			       "another access jump, work in small tiles.";
	return loop->build.is_fortran
		       ? "Interchange the loops so that the inner one runs over the first index."
		       : "Interchange the loops so that the inner one runs over adjacent elements.";
}

void advise_stride(Case *loop)
{
	const Value *value = find_strided(loop);

	if (!value)
		return;
	g_autofree char *step =
		value->stream->kind == STEP_CONSTANT
			? g_strdup_printf(
				  "jumps %" G_GINT64_FORMAT
				  " bytes each iteration, and so uses little of each cache line",
				  value->stream->step_bytes)
			: g_strdup("moves by a stride that is set at run time; unless that is one "
				   "element, it wastes most of each cache line");

	case_advise(loop, find_gain(loop, value), value->instruction->address,
		    "The access at %s %s. %s", value_place(loop, value).text, step,
		    describe_change(loop));
}
