#include "analyze/counts/odometers/uneven.h"

#include "analyze/register.h"
#include "base/compare.h"

typedef struct {
	guint32 small; /* A bit for each register. */
	guint32 large;
	guint32 compared;
	guint32 rising;
	guint32 falling;
	guint32 narrow;
	guint32 overwritten;
	guint step_counts[CELL_REGISTERS];
} Writes;

/* The general register that the operand writes, or NO_INDEX. */
static gint find_written(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			       operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
		       ? register_dwarf_number(operand->reg.value)
		       : NO_INDEX;
}

static bool gives_small_number(const Instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;

	switch (instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		       operands[1].imm.value.u <= G_MAXUINT8;
	case ZYDIS_MNEMONIC_MOVZX:
		return operands[1].size == 8;
	case ZYDIS_MNEMONIC_XOR:
		return operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[1].reg.value == operands[0].reg.value;
	default:
		return instruction->info.meta.category == ZYDIS_CATEGORY_SETCC;
	}
}

static guint32 find_bit(const ZydisDecodedOperand *operand)
{
	gint cell = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
			    ? register_dwarf_number(operand->reg.value)
			    : NO_INDEX;

	return cell == NO_INDEX ? 0 : 1U << cell;
}

static void note_sizes(Writes *writes, const Instruction *instruction)
{
	if (instruction->info.mnemonic == ZYDIS_MNEMONIC_CMP)
		writes->compared |=
			find_bit(&instruction->operands[0]) | find_bit(&instruction->operands[1]);
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		gint cell = find_written(&instruction->operands[i]);

		if (cell != NO_INDEX)
			*(gives_small_number(instruction) ? &writes->small : &writes->large) |=
				1U << cell;
	}
}

static bool is_small(const Writes *writes, ZydisRegister reg)
{
	gint cell = register_dwarf_number(reg);

	return cell != NO_INDEX && writes->small & ~writes->large & 1U << cell;
}

/* What the instruction adds to its first operand, with 1 for any small number; 0 if it does
 * anything else to that. A register that is compared is no mere sum, so its steps are small. */
static gint64 find_step(const Writes *writes, const Instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	const ZydisDecodedOperandMem *sum = &operands[1].mem;
	gint64 addend = writes->compared & find_bit(&operands[0]) ||
			(operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 is_small(writes, operands[1].reg.value));

	if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		addend = operands[1].imm.value.s;
	switch (operands[0].size < 32 ? ZYDIS_MNEMONIC_INVALID : instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_INC:
		return 1;
	case ZYDIS_MNEMONIC_DEC:
		return -1;
	case ZYDIS_MNEMONIC_ADD:
		return addend;
	case ZYDIS_MNEMONIC_SUB:
		return -addend;
	case ZYDIS_MNEMONIC_LEA:
		if (register_dwarf_number(sum->base) !=
		    register_dwarf_number(operands[0].reg.value))
			return 0;
		return sum->index == ZYDIS_REGISTER_NONE
			       ? sum->disp.value
			       : sum->disp.value >= 0 && is_small(writes, sum->index);
	default:
		return 0;
	}
}

static void note_steps(Writes *writes, const Instruction *instruction)
{
	if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL)
		writes->overwritten |= ~CELLS_CALLEE_SAVED;
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		gint cell = find_written(&instruction->operands[i]);

		if (cell == NO_INDEX)
			continue;

		gint64 step = i == 0 ? find_step(writes, instruction) : 0;
		writes->rising |= (guint32)(step > 0) << cell;
		writes->falling |= (guint32)(step < 0) << cell;
		writes->overwritten |= (guint32)(step == 0) << cell;
		writes->narrow |= (guint32)(instruction->operands[i].size == 32) << cell;
		writes->step_counts[cell]++;
	}
}

static void note_all(Writes *writes, const Function *code, guint loop,
		     void (*note)(Writes *writes, const Instruction *instruction))
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	for (guint i = 0; i < code->blocks->len; i++) {
		if (!function_loop_holds_block(code, loop, i))
			continue;
		instruction_decode_block(code, function_block(code, i), instructions);
		for (guint j = 0; j < instructions->len; j++)
			note(writes, &g_array_index(instructions, Instruction, j));
		g_array_set_size(instructions, 0);
	}
}

/* The register that is moved in the most places is the likeliest to move in each iteration. */
static Uneven find_register(const Function *code, guint loop, guint32 excluded)
{
	Writes writes = { .overwritten = excluded | 1U << CELL_RSP };
	Uneven best = { 0 };

	note_all(&writes, code, loop, note_sizes);
	note_all(&writes, code, loop, note_steps);
	for (guint cell = 0; cell < CELL_REGISTERS; cell++)
		if ((writes.rising ^ writes.falling) & ~writes.overwritten & 1U << cell &&
		    (!best.direction || writes.step_counts[cell] > writes.step_counts[best.cell]))
			best = (Uneven){ writes.rising & 1U << cell ? 1 : -1, cell,
					 .narrow = writes.narrow & 1U << cell };
	return best;
}

/* No direction unless every block adds a constant to it, and all the same way. */
static Uneven try_slot(const Dataflow *dataflow, guint loop, guint cell)
{
	Uneven uneven = { .cell = cell };

	for (guint i = 0; i < dataflow->code->blocks->len; i++) {
		const BlockFlow *flow = &dataflow->blocks[i];

		if (!flow->reached || !function_loop_holds_block(dataflow->code, loop, i))
			continue;

		Value before = machine_value(dataflow->machine, &flow->start, cell);
		Value step = machine_value(dataflow->machine, &flow->end.cells, cell);
		if (!value_add(&step, &before, -1) || !value_is_constant(&step))
			return (Uneven){ 0 };

		gint direction = COMPARE((gint32)step.sum.constant, 0);
		if (direction * uneven.direction < 0)
			return (Uneven){ 0 };
		uneven.direction = direction ?: uneven.direction;
		uneven.narrow |= step.narrow;
	}
	return uneven;
}

static bool leaves_loop(const Dataflow *dataflow, guint loop, guint index)
{
	const Block *block = function_block(dataflow->code, index);

	return block->loop == (gint)loop && function_block_can_leave(dataflow->code, loop, block);
}

/* Whether a branch that may end the loop compares it. */
static bool is_compared(const Dataflow *dataflow, guint loop, guint cell)
{
	for (guint i = 0; i < dataflow->code->blocks->len; i++) {
		const Run *end = &dataflow->blocks[i].end;

		if (!dataflow->blocks[i].reached || !end->flags.known ||
		    !leaves_loop(dataflow, loop, i))
			continue;

		Value value = machine_value(dataflow->machine, &end->cells, cell);
		if (value_agrees(&value, &end->flags.left) ||
		    value_agrees(&value, &end->flags.right))
			return true;
	}
	return false;
}

/* A slot that is never compared is likelier to count something rare, and so is passed over. */
static Uneven find_slot(const Dataflow *dataflow, guint loop, CellSet candidates)
{
	Uneven uneven = { 0 };

	for (guint cell = CELL_REGISTERS;
	     !uneven.direction && cell < machine_cell_count(dataflow->machine); cell++)
		if (candidates & cell_bit(cell) && !machine_is_global(dataflow->machine, cell) &&
		    !machine_is_vector(dataflow->machine, cell) &&
		    is_compared(dataflow, loop, cell))
			uneven = try_slot(dataflow, loop, cell);
	return uneven;
}

Uneven uneven_find(const Dataflow *dataflow, guint loop, CellSet excluded)
{
	const BlockFlow *header = &dataflow->blocks[function_loop(dataflow->code, loop)->header];
	Uneven uneven = find_register(dataflow->code, loop, excluded & 0xffff);

	if (!uneven.direction || !is_compared(dataflow, loop, uneven.cell)) {
		Uneven slot = find_slot(dataflow, loop, header->back.varying & ~excluded);

		uneven = slot.direction ? slot : uneven;
	}
	if (uneven.direction) {
		g_autoptr(Equations) equations =
			equations_create(dataflow->machine, &header->start, false, NULL);

		uneven.at_header = equations_locate(equations, uneven.cell);
	}
	return uneven;
}
