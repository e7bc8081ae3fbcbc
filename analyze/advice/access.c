#include "analyze/advice/access.h"

#include "analyze/advice/cycles.h"

/* Whether a stream uses at most a quarter of the cache lines that it brings in. */
static bool is_sparse(const Streams *streams, const MemoryAccess *access)
{
	gint64 step = streams->streams[access->stream].step_bytes;
	guint64 touched_bytes = 0;
	guint64 line_bytes = 0;
	gint64 last_offset = 0;

	if (step > -CACHE_LINE_BYTES && step < CACHE_LINE_BYTES)
		return false;
	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *other = &streams->accesses[i];
		guint64 gap_bytes = (guint64)other->offset_bytes - (guint64)last_offset;

		/* An update loads and stores the same element. */
		if (other->stream != access->stream || (line_bytes && gap_bytes == 0))
			continue;
		if (!line_bytes || MIN(gap_bytes, -gap_bytes) >= CACHE_LINE_BYTES)
			line_bytes += CACHE_LINE_BYTES;
		touched_bytes += other->size_bytes;
		last_offset = other->offset_bytes;
	}
	return 4 * touched_bytes <= line_bytes;
}

static ZydisRegister base_of(const Value *value)
{
	return value->instruction->operands[value->access->operand].mem.base;
}

/* Streams that go by one pointer, each at a distance that is set at run time, are most likely the
 * fields or columns of one record. */
static bool shares_its_record(const Body *body, const Value *value)
{
	guint bytes = 0;

	BODY_FOR_EACH (other, body)
		if (other->stream && other->stream != value->stream &&
		    other->stream->kind == STEP_CONSTANT &&
		    other->stream->step_bytes == value->stream->step_bytes &&
		    base_of(other) == base_of(value))
			bytes += other->access->size_bytes;
	return 2 * bytes >= CACHE_LINE_BYTES;
}

static bool is_link(const Body *body, const Value *value)
{
	const Input *input = NULL;

	return value_moves(value) && value->access->loads && value->stream->kind == STEP_INDIRECT &&
	       cycles_count_inputs(body, value, &input) && input->is_address;
}

/* Whichever field of a node is read first takes the miss. */
static bool follows_links(const Body *body, const Value *value)
{
	const Input *address = NULL;
	guint count = 0;

	for (guint i = 0; i < value->input_count; i++) {
		if (value->inputs[i].is_address) {
			address = &value->inputs[i];
			count++;
		}
	}
	return is_link(body, value) ||
	       (count == 1 && is_link(body, &body->values[address->producer]));
}

Pattern access_pattern(const Body *body, const Value *value)
{
	if (!value_moves(value))
		return PATTERN_FIXED;
	if (value->stream->kind == STEP_INVARIANT)
		return PATTERN_VARIABLE;
	if (value->stream->kind != STEP_CONSTANT)
		return follows_links(body, value) ? PATTERN_CHASE : PATTERN_INDIRECT;
	if (body->strides->classes[value->access->stream] == STRIDE_ONE)
		return PATTERN_DENSE;
	return is_sparse(body->streams, value->access) && !shares_its_record(body, value)
		       ? PATTERN_STRIDED
		       : PATTERN_GAPPED;
}
