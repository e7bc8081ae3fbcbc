#include "analyze/flow/slice.h"

#include "analyze/effects.h"

#define MAX_DEPTH 8	      /* Instructions in a chain from the table's address to the jump. */
#define MAX_DEFINITIONS 16    /* Tried for one value. */
#define MAX_CHECK_DISTANCE 64 /* Instructions between a bounds check and its table's use. */
#define BASE_BUDGET 100000    /* Nodes visited. */
#define BUDGET_PER_BYTE 256
#define LOWEST_ADDRESS 0x400

/* A register, or with `in_memory` the cell that it points at. */
typedef struct {
	ZydisRegister reg;
	ZydisRegister index;
	bool in_memory;
	gint64 displacement;
} Place;

typedef enum {
	VALUE_UNKNOWN = 0,
	VALUE_ADDRESS = 1 << 0, /* address */
	VALUE_SCALED = 1 << 1,	/* index * scale */
	VALUE_SLOT = 1 << 2,	/* address + index * scale */
	VALUE_ENTRY = 1 << 3,	/* base + *(address + index * scale) */
} ValueKind;

typedef struct {
	ValueKind kind;
	guint64 address;
	guint64 base;
	guint scale;
	Place index;
	guint index_node; /* Where the index is read. */
} Value;

/* What a Node writes, decoded when it is first asked for. */
typedef struct {
	guint32 visit;
	bool is_known;
	guint16 registers;
	ZydisRegister store_base;
	gint32 store_displacement;
} Effect;

struct Slicer {
	const Walk *walk;
	GArray *effects;
	GArray *queue;
	guint32 visit;
	gint64 budget;
};

Slicer *slicer_create(const Walk *walk)
{
	Slicer *slicer = g_new0(Slicer, 1);

	slicer->walk = walk;
	slicer->effects = g_array_new(FALSE, TRUE, sizeof(Effect));
	slicer->queue = g_array_new(FALSE, FALSE, sizeof(guint));
	slicer->budget = BASE_BUDGET;
	for (guint i = 0; i < walk->spans->len; i++)
		slicer->budget += BUDGET_PER_BYTE *
				  (gint64)g_array_index(walk->spans, Span, i).range.size_bytes;
	return slicer;
}

void slicer_destroy(Slicer *slicer)
{
	g_array_unref(slicer->effects);
	g_array_unref(slicer->queue);
	g_free(slicer);
}

static Place register_place(ZydisRegister reg)
{
	return (Place){ .reg = register_whole(reg) };
}

static Place operand_place(const Instruction *instruction, guint index)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_place(operand->reg.value);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return (Place){ 0 };
	return (Place){ operand->mem.base, operand->mem.index, true,
			(gint64)operand_displacement(instruction, operand) };
}

static bool same_place(Place a, Place b)
{
	return a.reg == b.reg && a.index == b.index && a.in_memory == b.in_memory &&
	       a.displacement == b.displacement;
}

static void decode_effect(const Walk *walk, guint node, Effect *effect)
{
	Instruction instruction;

	effect->is_known = true;
	/* Compilers keep values in any register that they know a callee to leave alone. */
	if (walk_node(walk, node)->step.kind == STEP_CALL) {
		effect->registers = register_general_bit(ZYDIS_REGISTER_RAX);
		return;
	}
	if (!walk_decode(walk, node, &instruction))
		return;
	effect->registers = instruction_writes(&instruction);
	for (guint i = 0; i < instruction.info.operand_count_visible; i++) {
		Place place = operand_place(&instruction, i);

		if (place.in_memory && !place.index &&
		    (instruction.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
			effect->store_base = place.reg;
			effect->store_displacement = (gint32)place.displacement;
		}
	}
}

static bool writes(Slicer *slicer, guint node, Place place)
{
	Effect *effect = &g_array_index(slicer->effects, Effect, node);

	if (!effect->is_known)
		decode_effect(slicer->walk, node, effect);
	if (!place.in_memory)
		return effect->registers & register_general_bit(place.reg);
	return effect->store_base == place.reg && effect->store_displacement == place.displacement;
}

static void enqueue(Slicer *slicer, guint node)
{
	Effect *effect = &g_array_index(slicer->effects, Effect, node);

	slicer->budget--;
	if (effect->visit == slicer->visit)
		return;
	effect->visit = slicer->visit;
	g_array_append_val(slicer->queue, node);
}

static void enqueue_predecessors(Slicer *slicer, guint node)
{
	const Walk *walk = slicer->walk;
	gint previous = walk_find_previous(walk, node);

	if (previous != NO_INDEX)
		enqueue(slicer, previous);
	for (gint i = walk_node(walk, node)->last_jump; i != NO_INDEX;) {
		const Jump *jump = &g_array_index(walk->jumps, Jump, i);

		enqueue(slicer, jump->from);
		i = jump->previous;
	}
}

/* The writes to a place that reach a Node, nearest first. Returns their number. */
static guint find_definitions(Slicer *slicer, guint node, Place place, guint *found, guint limit)
{
	guint count = 0;

	slicer->visit++;
	g_array_set_size(slicer->queue, 0);
	enqueue_predecessors(slicer, node);
	for (guint i = 0; i < slicer->queue->len && count < limit && slicer->budget > 0; i++) {
		guint next = g_array_index(slicer->queue, guint, i);

		if (writes(slicer, next, place))
			found[count++] = next;
		else
			enqueue_predecessors(slicer, next);
	}
	return count;
}

static Value evaluate_place(Slicer *slicer, guint node, Place place, guint wanted, guint depth);

static Value address_value(guint64 address)
{
	return (Value){ .kind = address >= LOWEST_ADDRESS ? VALUE_ADDRESS : VALUE_UNKNOWN,
			.address = address };
}

static Value add_address(Value value, Value address)
{
	if (address.kind != VALUE_ADDRESS)
		return (Value){ 0 };
	if (value.kind == VALUE_SCALED) {
		value.kind = VALUE_SLOT;
		value.address = address.address;
	} else if (value.kind == VALUE_ENTRY) {
		value.base += address.address;
	} else {
		value.kind = VALUE_UNKNOWN;
	}
	return value;
}

static Value evaluate_sum(Slicer *slicer, guint node, const Place terms[2], guint wanted,
			  guint depth)
{
	guint term_kinds = (wanted & VALUE_SLOT ? VALUE_SCALED : 0) | (wanted & VALUE_ENTRY);

	for (guint i = 0; i < 2 && term_kinds; i++) {
		Value value = evaluate_place(slicer, node, terms[i], term_kinds, depth);

		if (value.kind)
			value = add_address(value, evaluate_place(slicer, node, terms[1 - i],
								  VALUE_ADDRESS, depth));
		if (value.kind)
			return value;
	}
	return (Value){ 0 };
}

/* The address that a memory operand stands for. */
static Value evaluate_address(Slicer *slicer, guint node, Place place, guint scale, guint wanted,
			      guint depth)
{
	Place terms[2] = { register_place(place.reg), register_place(place.index) };
	Value displacement = address_value((guint64)place.displacement);

	if (place.reg == ZYDIS_REGISTER_RIP)
		return displacement;
	if (!place.index) {
		if (!place.displacement)
			return evaluate_place(slicer, node, terms[0], wanted, depth);
		if (!(wanted & VALUE_SLOT) || !displacement.kind)
			return (Value){ 0 };
		return add_address(evaluate_place(slicer, node, terms[0], VALUE_SCALED, depth),
				   displacement);
	}
	if (scale == 1)
		return place.displacement ? (Value){ 0 }
					  : evaluate_sum(slicer, node, terms, wanted, depth);
	Value value = { VALUE_SCALED, .scale = scale, .index = terms[1], .index_node = node };

	if (!place.reg)
		return place.displacement ? add_address(value, displacement) : value;
	if (!(wanted & VALUE_SLOT))
		return (Value){ 0 };
	Value base = evaluate_place(slicer, node, terms[0], VALUE_ADDRESS, depth);

	base.address += (guint64)place.displacement;
	return add_address(value, base);
}

static Value evaluate_operand(Slicer *slicer, guint node, const Instruction *instruction,
			      guint index, guint wanted, guint depth)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];
	Place place = operand_place(instruction, index);
	Value value = { 0 };

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return address_value(operand->imm.value.u);
	if (!place.in_memory || operand_is_on_stack(operand))
		value = evaluate_place(slicer, node, place, wanted, depth);
	if (value.kind || !place.in_memory || !(wanted & VALUE_ENTRY))
		return value;
	value = evaluate_address(slicer, node, place, operand->mem.scale, VALUE_SLOT, depth);
	if (value.kind != VALUE_SLOT || value.scale * 8 != operand->size || value.scale < 4)
		return (Value){ 0 };
	value.kind = VALUE_ENTRY;
	return value;
}

static Value evaluate_definition(Slicer *slicer, guint node, guint wanted, guint depth)
{
	Instruction instruction;

	if (!walk_decode(slicer->walk, node, &instruction) || instruction.info.operand_count < 2)
		return (Value){ 0 };
	if (instruction_copies(&instruction))
		return evaluate_operand(slicer, node, &instruction, 1, wanted, depth);
	const ZydisDecodedOperand *source = &instruction.operands[1];
	bool is_immediate = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	Place terms[2] = { operand_place(&instruction, 0), operand_place(&instruction, 1) };

	switch (instruction.info.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return evaluate_address(slicer, node, terms[1], source->mem.scale, wanted, depth);
	case ZYDIS_MNEMONIC_ADD:
		if (!is_immediate)
			return evaluate_sum(slicer, node, terms, wanted, depth);
		return add_address(evaluate_place(slicer, node, terms[0],
						  VALUE_SCALED | (wanted & VALUE_ENTRY), depth),
				   address_value(source->imm.value.u));
	case ZYDIS_MNEMONIC_SHL:
		if (!is_immediate || source->imm.value.u > 3)
			return (Value){ 0 };
		return (Value){ VALUE_SCALED, .scale = 1U << source->imm.value.u, .index = terms[0],
				.index_node = node };
	default:
		return (Value){ 0 };
	}
}

/* What a place holds just before a Node, if that is of a wanted kind. One definition is enough:
 * others may come by paths that never run, and a wrong table fails when it is read. */
static Value evaluate_place(Slicer *slicer, guint node, Place place, guint wanted, guint depth)
{
	guint definitions[MAX_DEFINITIONS];

	if (depth == MAX_DEPTH || !register_general_bit(place.reg))
		return (Value){ 0 };
	/* The nearest usually serves, and finding the rest may take the whole function. */
	for (guint limit = 1, tried = 0; limit <= MAX_DEFINITIONS; limit *= MAX_DEFINITIONS) {
		guint count = find_definitions(slicer, node, place, definitions, limit);

		for (; tried < count; tried++) {
			Value value =
				evaluate_definition(slicer, definitions[tried], wanted, depth + 1);

			if (value.kind & wanted)
				return value;
		}
	}
	return (Value){ 0 };
}

static gint find_any_predecessor(const Walk *walk, guint node)
{
	gint previous = walk_find_previous(walk, node);
	gint jump = walk_node(walk, node)->last_jump;

	if (previous != NO_INDEX || jump == NO_INDEX)
		return previous;
	return (gint)g_array_index(walk->jumps, Jump, jump).from;
}

/* How many values beyond those below the compared one pass a branch: 1, 0, or -1 if it is no
 * bounds check. */
static gint find_check_slack(ZydisMnemonic branch, bool is_taken)
{
	if (branch == (is_taken ? ZYDIS_MNEMONIC_JBE : ZYDIS_MNEMONIC_JNBE))
		return 1;
	return branch == (is_taken ? ZYDIS_MNEMONIC_JB : ZYDIS_MNEMONIC_JNB) ? 0 : -1;
}

static guint64 unsigned_immediate(const Instruction *instruction)
{
	return instruction->operands[1].imm.value.u &
	       (G_MAXUINT64 >> (64 - instruction->operands[0].size));
}

static bool has_immediate(const Instruction *instruction, ZydisMnemonic mnemonic)
{
	return instruction->info.mnemonic == mnemonic &&
	       instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/* Follows the index back along one path, until it meets a comparison of the same value. */
static void find_bound(Slicer *slicer, guint node, Place index, TableShape *table)
{
	Place compared = { 0 };
	guint64 compared_count = 0;
	gint slack = -1;

	for (guint distance = 0; distance < MAX_CHECK_DISTANCE; distance++) {
		gint previous = find_any_predecessor(slicer->walk, node);
		Instruction instruction;

		if (previous == NO_INDEX || !walk_decode(slicer->walk, previous, &instruction))
			return;
		bool is_taken = previous != walk_find_previous(slicer->walk, node);

		node = previous;
		if (walk_node(slicer->walk, node)->step.kind == STEP_BRANCH) {
			slack = find_check_slack(instruction.info.mnemonic, is_taken);
			continue;
		}
		if (writes(slicer, node, index)) {
			if (has_immediate(&instruction, ZYDIS_MNEMONIC_AND))
				table->max_count = unsigned_immediate(&instruction) + 1;
			if (!instruction_copies(&instruction))
				return;
			if (instruction.info.mnemonic == ZYDIS_MNEMONIC_MOVZX &&
			    instruction.operands[1].size == 8)
				table->max_count = 256;
			index = operand_place(&instruction, 1);
		}
		if (compared_count && writes(slicer, node, compared)) {
			compared_count = instruction_copies(&instruction) ? compared_count : 0;
			compared = operand_place(&instruction, 1);
		}
		if (slack >= 0 && instruction.info.cpu_flags->modified & ZYDIS_CPUFLAG_CF) {
			if (!compared_count && (has_immediate(&instruction, ZYDIS_MNEMONIC_CMP) ||
						has_immediate(&instruction, ZYDIS_MNEMONIC_SUB))) {
				compared = operand_place(&instruction, 0);
				compared_count = unsigned_immediate(&instruction) + slack;
			}
			slack = -1;
		}
		if (compared_count && index.reg && same_place(compared, index)) {
			table->max_count = compared_count;
			table->is_checked = true;
			return;
		}
	}
}

bool slicer_find_table(Slicer *slicer, guint jump, TableShape *table)
{
	Instruction instruction;

	g_array_set_size(slicer->effects, slicer->walk->nodes->len);
	if (!walk_decode(slicer->walk, jump, &instruction))
		return false;
	Value value = evaluate_operand(slicer, jump, &instruction, 0, VALUE_ENTRY, 0);

	if (value.kind != VALUE_ENTRY)
		return false;
	*table = (TableShape){ value.address, value.base, value.scale, 0, false };
	find_bound(slicer, value.index_node, value.index, table);
	return true;
}

FrameState slicer_find_frame(Slicer *slicer, guint node)
{
	Instruction instruction;
	guint definition;

	g_array_set_size(slicer->effects, slicer->walk->nodes->len);
	if (!find_definitions(slicer, node, register_place(ZYDIS_REGISTER_RSP), &definition, 1))
		return slicer->budget > 0 ? FRAME_NEVER_MADE : FRAME_LIVE;
	if (!walk_decode(slicer->walk, definition, &instruction))
		return FRAME_LIVE;
	ZydisMnemonic mnemonic = instruction.info.mnemonic;
	/* An ADD of a register releases too. */
	gint64 change = mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_POP ||
			mnemonic == ZYDIS_MNEMONIC_LEAVE;

	instruction_adds_constant(&instruction, &change);
	return change > 0 ? FRAME_RELEASED : FRAME_LIVE;
}
