#include "analyze/advice/body.h"

#include "analyze/advice/access.h"
#include "analyze/advice/cycles.h"
#include "analyze/advice/op.h"
#include "analyze/effects.h"
#include "analyze/model/registers.h"
#include "base/compare.h"

/* The last instruction that wrote a register, at a point of the path. */
typedef struct {
	gint producer; /* -1 if the path does not write it. */
	bool is_carried;
} Writer;

static gint compare_share(gconstpointer address, gconstpointer share)
{
	guint64 left = ((const ElfVaddr *)address)->value;
	guint64 right = ((const InstructionShare *)share)->address.value;

	return COMPARE(left, right);
}

double facts_share_at(const LoopFacts *facts, ElfVaddr address)
{
	const InstructionShare *found =
		facts->share_count ? bsearch(&address, facts->shares, facts->share_count,
					     sizeof(*found), compare_share)
				   : NULL;

	return found ? found->share : 0;
}

bool function_keeps_frame_pointer(const Function *function)
{
	static const guint8 prologue[] = { 0x55, 0x48, 0x89, 0xe5 }; /* push %rbp; mov %rsp,%rbp */
	gsize size_bytes = 0;
	const guint8 *code = function_code(function, function->entry, &size_bytes);

	return code && memmem(code, MIN(size_bytes, 8), prologue, sizeof(prologue));
}

bool function_has_slot_at(const Function *function, const ZydisDecodedOperand *operand)
{
	return operand_is_on_stack(operand) &&
	       (operand->mem.base == ZYDIS_REGISTER_RSP || function_keeps_frame_pointer(function));
}

static bool soon_fails(const Function *function, guint index)
{
	const guint most_jumps = 3;
	const Block *block = function_block(function, index);

	for (guint i = 0; i < most_jumps && block->successor_count == 1; i++)
		block = function_block(function, function_successor(function, block, 0));
	return block->flags & BLOCK_NEVER_RETURNS;
}

bool function_block_is_check(const Function *function, const Block *block)
{
	return block->successor_count == 2 &&
	       soon_fails(function, function_successor(function, block, 0)) !=
		       soon_fails(function, function_successor(function, block, 1));
}

static void attach_accesses(Body *body, const Function *function)
{
	for (guint i = 0; i < body->streams->access_count; i++) {
		const MemoryAccess *access = &body->streams->accesses[i];
		Value *value = &body->values[access->instruction];
		const ZydisDecodedOperand *operand = &value->instruction->operands[access->operand];

		if (access->is_implicit)
			continue;
		value->access = access;
		value->stream = &body->streams->streams[access->stream];
		value->is_stack_slot = function_has_slot_at(function, operand);
	}
}

static RegisterUse find_use(const Uarch *uarch, Value *value)
{
	RegisterUse use;

	registers_find(uarch, value->instruction, &use);
	if (instruction_clears(value->instruction))
		use.inputs.count = 0;
	value->is_copy = value->op == OP_MOVE && !value->access && use.inputs.count > 0 &&
			 use.inputs.registers[0] == use.inputs.registers[use.inputs.count - 1];
	return use;
}

static void write_outputs(Writer *writers, const Value *value, guint index, const RegisterUse *use)
{
	Writer writer =
		value->is_copy ? writers[use->inputs.registers[0]] : (Writer){ (gint)index, false };

	for (guint i = 0; i < use->outputs.count; i++)
		writers[use->outputs.registers[i]] = writer;
	for (guint reg = 0; value->op == OP_CALL && reg < REGISTER_COUNT; reg++)
		if (!register_survives_call(reg))
			writers[reg] = writer;
}

static void add_inputs(Body *body, const Writer *writers, const RegisterList *list, bool is_address)
{
	for (guint i = 0; i < list->count; i++) {
		Writer writer = writers[list->registers[i]];
		Input input = { (guint)writer.producer, list->registers[i], writer.is_carried,
				is_address };

		if (writer.producer >= 0)
			g_array_append_val(body->inputs, input);
	}
}

static void record_inputs(Body *body, Value *value, const Writer *writers, const RegisterUse *use)
{
	guint first = body->inputs->len;

	add_inputs(body, writers, &use->inputs, false);
	add_inputs(body, writers, &use->address, true);
	if (value->access && value->access->source >= 0) {
		Input input = { body->streams->accesses[value->access->source].instruction, -1,
				value->access->source_distance > 0, false };

		g_array_append_val(body->inputs, input);
	}
	value->input_count = body->inputs->len - first;
}

/* The early rounds find what each register holds at the header, through copies from older
 * iterations too. */
static void find_inputs(Body *body, const Uarch *uarch)
{
	const guint rounds = 4;
	g_autofree RegisterUse *uses = g_new(RegisterUse, body->count);
	Writer writers[REGISTER_COUNT];

	for (guint i = 0; i < body->count; i++)
		uses[i] = find_use(uarch, &body->values[i]);
	for (guint reg = 0; reg < REGISTER_COUNT; reg++)
		writers[reg].producer = -1;
	for (guint round = 1; round <= rounds; round++) {
		for (guint reg = 0; reg < REGISTER_COUNT; reg++)
			writers[reg].is_carried = true;
		for (guint i = 0; i < body->count; i++) {
			if (round == rounds && !body->values[i].is_copy)
				record_inputs(body, &body->values[i], writers, &uses[i]);
			write_outputs(writers, &body->values[i], i, &uses[i]);
		}
	}
}

static void link_users(Body *body)
{
	for (guint i = 0, first = 0; i < body->count; first += body->values[i++].input_count) {
		Value *value = &body->values[i];

		if (value->input_count)
			value->inputs = &g_array_index(body->inputs, Input, first);
		for (guint j = 0; j < value->input_count; j++) {
			Value *producer = &body->values[value->inputs[j].producer];

			producer->user_count += !producer->user_count || producer->user != i;
			producer->user = i;
		}
	}
}

/* Two rounds carry data round the back edge. */
static void find_variance(Body *body)
{
	for (guint step = 0; step < 2 * body->count; step++) {
		Value *value = &body->values[step % body->count];
		bool is_data = value_moves(value) || value->op == OP_CALL;
		bool is_invariant = !is_data;

		for (guint i = 0; i < value->input_count; i++) {
			const Value *producer = &body->values[value->inputs[i].producer];

			is_data |= producer->is_data;
			is_invariant &= producer->is_invariant;
		}
		/* Only now, since a counter is its own producer. */
		value->is_data = is_data;
		value->is_invariant = is_invariant;
	}
}

void body_init(Body *body, const Uarch *uarch, const LoopFacts *facts)
{
	const ModelPath *path = &facts->path->code;
	const Prediction *prediction = facts->path->prediction;

	*body = (Body){ .values = g_new0(Value, path->count),
			.count = path->count,
			.streams = facts->path->streams,
			.is_sparse = access_find_sparse_streams(facts->path->streams),
			.strides = &facts->path->strides,
			.inputs = g_array_sized_new(FALSE, FALSE, sizeof(Input), 2 * path->count),
			.repeats = facts->trips <= 0 || facts->trips >= LEAST_REPEATING_TRIPS,
			.share = facts->share_count ? 0 : 1 };
	for (guint i = 0; i < body->count; i++) {
		Value *value = &body->values[i];

		value->instruction = &path->instructions[i];
		value->cost = &prediction->costs[i];
		value->share = facts_share_at(facts, value->instruction->address);
		op_classify(value, &facts->path->classes[i]);
		body->has_call |= value->op == OP_CALL;
		body->share += value->share;
	}
	body->share = MIN(body->share, 1);
	for (guint i = 0; i < prediction->chain_length; i++) {
		body->values[prediction->chain[i].instruction].is_critical = true;
		body->values[prediction->chain[i].instruction].chain_latency =
			prediction->chain[i].latency;
	}
	attach_accesses(body, facts->function);
	find_inputs(body, uarch);
	link_users(body);
	find_variance(body);
	cycles_classify(body);
}

void body_deinit(Body *body)
{
	g_free(body->is_sparse);
	g_free(body->values);
	g_array_unref(body->inputs);
}

static const Value *register_source(const Body *body, const Value *value, guint index)
{
	const ZydisDecodedOperand *operand = &value->instruction->operands[index];

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return NULL;
	for (guint i = 0; i < value->input_count; i++)
		if (value->inputs[i].reg == registers_renamed(operand->reg.value))
			return &body->values[value->inputs[i].producer];
	return NULL;
}

const Value *body_operand_source(const Body *body, const Value *value, guint from_last)
{
	return register_source(body, value,
			       value->instruction->info.operand_count_visible - 1 - from_last);
}

const Value *body_addend_source(const Body *body, const Value *value)
{
	const char *name = ZydisMnemonicGetString(value->instruction->info.mnemonic);

	if (strstr(name, "132"))
		return body_operand_source(body, value, 1);
	return strstr(name, "213") ? body_operand_source(body, value, 0)
				   : register_source(body, value, 0);
}
