#include "analyze/advice/access.h"

#include "analyze/advice/cycles.h"
#include "analyze/effects.h"
#include "analyze/model/registers.h"
#include "base/compare.h"

/* Of an index into a table of at most 16 KiB. */
#define TABLE_INDEX_BITS 11
/* How far back an index is followed, in instructions and in steps of its computation. */
#define MAX_DISTANCE 32
#define MAX_DEPTH 4
/* Of an entry in the tables of a parser or a lexer. */
#define MOST_STATE_BYTES 2

static gint compare_accesses(gconstpointer a, gconstpointer b)
{
	const MemoryAccess *left = a;
	const MemoryAccess *right = b;

	return left->stream != right->stream ? COMPARE(left->stream, right->stream)
					     : COMPARE(left->offset_bytes, right->offset_bytes);
}

/* Of one stream's accesses, by offset. Those that lie close share a line. */
static bool are_sparse(const MemoryAccess *accesses, guint count)
{
	guint64 touched_bytes = accesses[0].size_bytes;
	guint64 line_bytes = CACHE_LINE_BYTES;

	for (guint i = 1; i < count; i++) {
		guint64 gap_bytes =
			(guint64)accesses[i].offset_bytes - (guint64)accesses[i - 1].offset_bytes;

		touched_bytes += MIN(gap_bytes, accesses[i].size_bytes);
		line_bytes += gap_bytes >= CACHE_LINE_BYTES ? CACHE_LINE_BYTES : 0;
	}
	return 4 * touched_bytes <= line_bytes;
}

bool *access_find_sparse_streams(const Streams *streams)
{
	bool *is_sparse = g_new0(bool, streams->stream_count);
	g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(MemoryAccess));

	for (guint i = 0; i < streams->access_count; i++) {
		gint64 step = streams->streams[streams->accesses[i].stream].step_bytes;

		if (step <= -CACHE_LINE_BYTES || step >= CACHE_LINE_BYTES)
			g_array_append_val(sorted, streams->accesses[i]);
	}
	g_array_sort(sorted, compare_accesses);
	for (guint i = 0, count; i < sorted->len; i += count) {
		const MemoryAccess *first = &g_array_index(sorted, MemoryAccess, i);

		for (count = 1; i + count < sorted->len && first[count].stream == first->stream;)
			count++;
		is_sparse[first->stream] = are_sparse(first, count);
	}
	return is_sparse;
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

/* Unlike a Value's inputs, this sees copies, which may cut a value short. */
static const Value *find_writer(const Body *body, const Value *reader, ZydisRegister reg)
{
	for (const Value *value = reader; value > body->values && reader - value < MAX_DISTANCE;)
		if (instruction_writes((--value)->instruction) & register_general_bit(reg))
			return value;
	return NULL;
}

static guint register_bits(const Body *body, const Value *reader, ZydisRegister reg, guint depth);

/* How many of an operand's low bits can be other than 0. */
static guint operand_bits(const Body *body, const Value *value, guint index, guint depth)
{
	const ZydisDecodedOperand *operand = &value->instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return g_bit_storage(operand->imm.value.u);
	guint bits = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
			     ? register_bits(body, value, operand->reg.value, depth + 1)
			     : 64;

	return MIN(bits, operand->size);
}

static guint register_bits(const Body *body, const Value *reader, ZydisRegister reg, guint depth)
{
	const Value *writer = depth < MAX_DEPTH ? find_writer(body, reader, reg) : NULL;

	if (!writer || writer->instruction->operands[0].size < 32)
		return 64;
	const ZydisDecodedOperand *source = &writer->instruction->operands[1];
	guint kept = operand_bits(body, writer, 0, depth);
	guint given = operand_bits(body, writer, 1, depth);

	switch (writer->instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_AND:
		return MIN(kept, given);
	case ZYDIS_MNEMONIC_XOR:
		return MAX(kept, given);
	case ZYDIS_MNEMONIC_SHR:
		return source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
			       ? kept - (guint)MIN(source->imm.value.u, kept)
			       : kept;
	default:
		return instruction_copies(writer->instruction) ? given : 64;
	}
}

static bool indexes_small_table(const Body *body, const Value *value)
{
	ZydisRegister index = value->instruction->operands[value->access->operand].mem.index;

	for (guint i = 0; i < value->input_count; i++)
		if (value->inputs[i].is_address &&
		    value->inputs[i].reg != registers_renamed(index) &&
		    !body->values[value->inputs[i].producer].is_invariant)
			return false;
	return index && register_bits(body, value, index, 0) <= TABLE_INDEX_BITS;
}

static const ZydisDecodedOperandMem *address_of(const Value *load)
{
	return &load->instruction->operands[load->access->operand].mem;
}

/* What sets the start of the array that a load indexes; NULL if the loop does not. */
static const Value *find_array(const Body *body, const Value *load)
{
	for (guint i = 0; i < load->input_count; i++)
		if (load->inputs[i].is_address &&
		    body->values[load->inputs[i].producer].is_invariant)
			return &body->values[load->inputs[i].producer];
	return NULL;
}

static bool index_different_arrays(const Body *body, const Value *a, const Value *b)
{
	const ZydisDecodedOperandMem *left = address_of(a);
	const ZydisDecodedOperandMem *right = address_of(b);

	return left->index && right->index &&
	       (left->base != right->base || left->disp.value != right->disp.value ||
		find_array(body, a) != find_array(body, b));
}

static bool is_looked_up(const Value *value)
{
	return value_moves(value) && value->access->loads && value->stream->kind == STEP_INDIRECT;
}

/* Two arrays in turn may as well hold a chain of items. A machine has few states, or acts on them.
 */
static bool looks_like_machine(const Body *body, guint component)
{
	guint choices = 0;

	BODY_FOR_EACH (value, body) {
		if (value->component == component && is_looked_up(value) &&
		    value->access->size_bytes <= MOST_STATE_BYTES)
			return true;
		choices += value_is_conditional_branch(value) && value->is_data;
	}
	return choices > 1;
}

bool access_is_state(const Body *body, const Value *member)
{
	const Value *first = NULL;

	if (member->cycle != CYCLE_RECURRENCE)
		return false;
	BODY_FOR_EACH (value, body) {
		if (value->component != member->component || !is_looked_up(value))
			continue;
		if (value->is_fed)
			return true;
		if (first && index_different_arrays(body, first, value))
			return looks_like_machine(body, member->component);
		first = first ? first : value;
	}
	return false;
}

static bool is_link(const Body *body, const Value *value)
{
	const Input *input = NULL;

	return is_looked_up(value) && !value->is_fed && cycles_count_inputs(body, value, &input) &&
	       input->is_address && !access_is_state(body, value);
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
		return indexes_small_table(body, value)		     ? PATTERN_TABLE
		       : body->repeats && follows_links(body, value) ? PATTERN_CHASE
								     : PATTERN_INDIRECT;
	if (body->strides->classes[value->access->stream] == STRIDE_ONE)
		return PATTERN_DENSE;
	return body->is_sparse[value->access->stream] && !shares_its_record(body, value)
		       ? PATTERN_STRIDED
		       : PATTERN_GAPPED;
}

double access_share(const Body *body, Pattern pattern)
{
	double share = 0;

	BODY_FOR_EACH (value, body)
		if (value->share > 0 && access_pattern(body, value) == pattern)
			share += value->share;
	return share;
}
