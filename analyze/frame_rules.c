#include "analyze/frame_rules.h"

#include "analyze/effects.h"
#include "base/unwind_table.h"

typedef enum {
	VALUE_UNKNOWN,
	VALUE_IN_FRAME, /* The frame address plus `offset`. */
	VALUE_CALLERS,	/* What the caller had in saved register number `offset`. */
} ValueKind;

typedef struct {
	gint32 kind;
	gint32 offset;
} Value;

typedef struct {
	Value registers[REGISTER_COUNT];
	gint32 saved_at[UNWIND_SAVED_COUNT]; /* From the frame address; 0 if not saved. */
	gint32 reached;
} Frame;

static Value shifted(Value value, gint64 by)
{
	gint64 offset = value.offset + by;

	if (value.kind != VALUE_IN_FRAME || offset != (gint32)offset)
		return (Value){ VALUE_UNKNOWN, 0 };
	return (Value){ VALUE_IN_FRAME, (gint32)offset };
}

static Value address_of(const Frame *frame, const ZydisDecodedOperand *operand)
{
	int base = register_dwarf_number(operand->mem.base);

	if (base < 0 || operand->mem.index != ZYDIS_REGISTER_NONE)
		return (Value){ VALUE_UNKNOWN, 0 };
	return shifted(frame->registers[base], operand->mem.disp.value);
}

static Value load(const Frame *frame, Value address)
{
	for (gint32 i = 0; i < UNWIND_SAVED_COUNT && address.kind == VALUE_IN_FRAME; i++)
		if (frame->saved_at[i] != 0 && frame->saved_at[i] == address.offset)
			return (Value){ VALUE_CALLERS, i };
	return (Value){ VALUE_UNKNOWN, 0 };
}

static void store(Frame *frame, Value address, Value value)
{
	if (address.kind == VALUE_IN_FRAME && value.kind == VALUE_CALLERS &&
	    frame->saved_at[value.offset] == 0)
		frame->saved_at[value.offset] = address.offset;
}

static Value value_of(const Frame *frame, const ZydisDecodedOperand *operand)
{
	int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
			     ? register_dwarf_number(operand->reg.value)
			     : -1;

	if (operand->size == 64 && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return load(frame, address_of(frame, operand));
	return operand->size == 64 && number >= 0 ? frame->registers[number]
						  : (Value){ VALUE_UNKNOWN, 0 };
}

static void assign(Frame *frame, const ZydisDecodedOperand *operand, Value value)
{
	if (operand->size == 64 && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		store(frame, address_of(frame, operand), value);
	else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		 register_dwarf_number(operand->reg.value) >= 0)
		frame->registers[register_dwarf_number(operand->reg.value)] =
			operand->size == 64 ? value : (Value){ VALUE_UNKNOWN, 0 };
}

static Value pop(Frame *frame)
{
	Value top = frame->registers[REGISTER_RSP];

	frame->registers[REGISTER_RSP] = shifted(top, 8);
	return load(frame, top);
}

static void forget_scratch_registers(Frame *frame)
{
	Frame after = { .registers[REGISTER_RSP] = frame->registers[REGISTER_RSP] };

	for (guint i = 0; i < UNWIND_SAVED_COUNT; i++)
		after.registers[UNWIND_SAVED_REGISTER(i)] =
			frame->registers[UNWIND_SAVED_REGISTER(i)];
	memcpy(frame->registers, after.registers, sizeof(after.registers));
}

static void execute(Frame *frame, const Instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	Value *stack = &frame->registers[REGISTER_RSP];
	gint64 by = 0;

	if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		Value pushed = value_of(frame, &operands[0]);

		*stack = shifted(*stack, -8);
		store(frame, *stack, pushed);
	} else if (mnemonic == ZYDIS_MNEMONIC_POP) {
		assign(frame, &operands[0], pop(frame));
	} else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		*stack = frame->registers[REGISTER_RBP];
		frame->registers[REGISTER_RBP] = pop(frame);
	} else if (mnemonic == ZYDIS_MNEMONIC_CALL) {
		forget_scratch_registers(frame);
	} else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
		assign(frame, &operands[0], value_of(frame, &operands[1]));
	} else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
		assign(frame, &operands[0], address_of(frame, &operands[1]));
	} else if (instruction_adds_constant(instruction, &by)) {
		assign(frame, &operands[0], shifted(value_of(frame, &operands[0]), by));
	} else if (mnemonic != ZYDIS_MNEMONIC_RET) {
		for (guint i = 0; i < instruction->info.operand_count; i++)
			if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				assign(frame, &operands[i], (Value){ VALUE_UNKNOWN, 0 });
	}
}

/* As after `push %rbp; mov %rsp,%rbp`. */
static bool has_frame_pointer(const Frame *frame)
{
	Value rbp = frame->registers[REGISTER_RBP];

	return rbp.kind == VALUE_IN_FRAME && rbp.offset == -16 && frame->saved_at[0] == -16;
}

static UnwindRow describe(const Frame *frame)
{
	UnwindRow row = { .kind = UNWIND_NONE, .guessed = true };

	/* A frame pointer first: a callee may pop its arguments, as V8's do, and so move rsp. Then
	 * the stack pointer; else any register that a caller's frame still has. */
	for (guint i = has_frame_pointer(frame); i <= UNWIND_SAVED_COUNT && row.kind == UNWIND_NONE;
	     i++) {
		guint base = i == 0 ? REGISTER_RSP : UNWIND_SAVED_REGISTER(i - 1);

		if (frame->registers[base].kind == VALUE_IN_FRAME) {
			row.kind = UNWIND_REGISTER;
			row.base = base;
			row.offset = (gint32)(-(gint64)frame->registers[base].offset);
		}
	}
	for (gint32 i = 0; i < UNWIND_SAVED_COUNT && row.kind != UNWIND_NONE; i++) {
		Value held = frame->registers[UNWIND_SAVED_REGISTER(i)];

		if (held.kind != VALUE_CALLERS || held.offset != i)
			row.saved[i] = frame->saved_at[i]
					       ? unwind_saved_at(-(gint64)frame->saved_at[i])
					       : SAVED_LOST;
	}
	return row;
}

/* Keeps only what both ways into a block agree on. Returns whether that changed anything. */
static bool join(Frame *into, const Frame *other)
{
	Frame before = *into;

	if (!into->reached)
		*into = *other;
	for (guint i = 0; i < REGISTER_COUNT; i++)
		if (memcmp(&into->registers[i], &other->registers[i], sizeof(Value)) != 0)
			into->registers[i] = (Value){ VALUE_UNKNOWN, 0 };
	for (guint i = 0; i < UNWIND_SAVED_COUNT; i++)
		if (into->saved_at[i] != other->saved_at[i])
			into->saved_at[i] = 0;
	return memcmp(&before, into, sizeof(before)) != 0;
}

/* With `rows`, adds a row for each instruction. */
static Frame run_block(const Function *function, guint index, Frame frame, GArray *rows,
		       guint64 bias)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function, function_block(function, index), instructions);
	for (guint i = 0; i < instructions->len; i++) {
		const Instruction *instruction = &g_array_index(instructions, Instruction, i);

		if (rows) {
			UnwindRow row = describe(&frame);

			row.file_offset = instruction->address.value - bias;
			unwind_rows_add(rows, row);
		}
		execute(&frame, instruction);
	}
	return frame;
}

/* Returns false if a return contradicts the idea that the code was entered by a call. */
static bool flow_from(const Function *function, guint entry, Frame *frames)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
	Frame called = { .registers[REGISTER_RSP] = { VALUE_IN_FRAME, -8 }, .reached = true };
	bool consistent = true;

	for (gint32 i = 0; i < UNWIND_SAVED_COUNT; i++)
		called.registers[UNWIND_SAVED_REGISTER(i)] = (Value){ VALUE_CALLERS, i };
	frames[entry] = called;
	g_array_append_val(pending, entry);
	while (pending->len > 0) {
		guint index = g_array_index(pending, guint, pending->len - 1);
		const Block *block = function_block(function, index);
		Frame after = run_block(function, index, frames[index], NULL, 0);
		Value stack = after.registers[REGISTER_RSP];

		g_array_set_size(pending, pending->len - 1);
		if (block->flags & BLOCK_RETURNS)
			consistent &= stack.kind != VALUE_IN_FRAME || stack.offset == -8;
		for (guint i = 0; i < block->successor_count; i++) {
			guint next = function_successor(function, block, i);

			if (join(&frames[next], &after))
				g_array_append_val(pending, next);
		}
	}
	return consistent;
}

static bool has_block_with(const Function *function, guint flags)
{
	for (guint i = 0; i < function->blocks->len; i++)
		if (function_block(function, i)->flags & flags)
			return true;
	return false;
}

/* False for code that runs in another's frame, as the handlers of an interpreter do. */
static bool find_frames(const Function *function, Frame *frames)
{
	gint entry = function_find_block(function, function->entry);

	if (entry == NO_INDEX || !flow_from(function, entry, frames))
		return false;
	/* Code with no name may be several functions. */
	for (guint i = 0; i < function->blocks->len && !function->linkage_name; i++)
		if (!frames[i].reached && !(function_block(function, i)->flags & BLOCK_PADDING) &&
		    !flow_from(function, i, frames))
			return false;
	return has_block_with(function, BLOCK_RETURNS) ||
	       !has_block_with(function, BLOCK_UNRESOLVED_JUMP);
}

GArray *frame_rules_derive(const Function *function, guint64 bias)
{
	GArray *rows = unwind_rows_create();
	g_autofree Frame *frames = g_new0(Frame, function->blocks->len);
	bool was_called = find_frames(function, frames);

	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);
		guint64 offset = block->address.value - bias;

		if (offset > G_MAXUINT32 - block->size_bytes)
			continue;
		unwind_rows_add(rows, (UnwindRow){ .file_offset = offset,
						   .kind = UNWIND_FRAME_POINTER,
						   .guessed = true });
		if (was_called && frames[i].reached)
			run_block(function, i, frames[i], rows, bias);
		unwind_rows_add(rows, (UnwindRow){ .file_offset = offset + block->size_bytes });
	}
	return rows;
}
