#include "analyze/counts/odometers/execute.h"

#include "analyze/effects.h"

#define CELL_RAX 0
#define CELL_RDX 1
#define VECTOR_BYTES 64

static bool add_register(const Machine *machine, Run *run, Value *sum, ZydisRegister reg,
			 guint64 factor)
{
	gint cell = register_dwarf_number(reg);

	if (cell == NO_INDEX)
		return reg == ZYDIS_REGISTER_NONE;

	Value value = machine_value(machine, &run->cells, (guint)cell);
	run->cells.doubtful &= ~(1U << cell);
	return value_add(sum, &value, factor);
}

static bool is_global(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.base == ZYDIS_REGISTER_RIP;
}

static bool find_address(const Machine *machine, Run *run, const Instruction *instruction,
			 const ZydisDecodedOperand *operand, Value *address)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	Value image = value_of_symbol(MACHINE_IMAGE);

	*address = value_of_constant(operand_displacement(instruction, operand));
	if (is_global(operand))
		return value_add(address, &image, 1);
	address->narrow = instruction->info.address_width < 64;
	return add_register(machine, run, address, memory->base, 1) &&
	       add_register(machine, run, address, memory->index, memory->scale);
}

bool execute_find_address(const Machine *machine, const Cells *cells,
			  const Instruction *instruction, guint operand, Value *address)
{
	return find_address(machine, &(Run){ .cells = *cells }, instruction,
			    &instruction->operands[operand], address);
}

/* The stack pointer as it was on entry, or as it has been aligned since. Code that a JIT compiler
 * enters in mid-call goes on with the frame pointer that it finds. */
static bool is_frame_base(const Machine *machine, guint32 symbol)
{
	const Derivation *aligned = machine_derivation(machine, symbol);
	guint32 stack = symbol_make(MACHINE_ON_ENTRY, 0, CELL_RSP);

	return aligned ? value_factor(&aligned->input, stack) == 1
		       : symbol == stack || symbol == symbol_make(MACHINE_ON_ENTRY, 0, CELL_RBP);
}

/* Where a memory operand lies in the frame; false if it is not known to. */
static bool find_in_frame(const Machine *machine, const Run *run,
			  const ZydisDecodedOperand *operand, Slot *place)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || memory->index != ZYDIS_REGISTER_NONE ||
	    (memory->base != ZYDIS_REGISTER_RSP && memory->base != ZYDIS_REGISTER_RBP))
		return false;

	Value base =
		machine_value(machine, &run->cells, (guint)register_dwarf_number(memory->base));
	*place = (Slot){ base.sum.symbols[0], (gint64)(base.sum.constant + memory->disp.value),
			 operand->size == 64 };
	return !base.narrow && base.sum.factors[0] == 1 && !base.sum.symbols[1] &&
	       (memory->base == ZYDIS_REGISTER_RSP || is_frame_base(machine, place->base));
}

static bool is_vector(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       register_vector_index(operand->reg.value) >= 0;
}

/* The same, or where it lies among the globals or the vector registers. */
static bool find_place(const Machine *machine, const Run *run, const Instruction *instruction,
		       const ZydisDecodedOperand *operand, Slot *place)
{
	if (is_vector(operand))
		*place = (Slot){ MACHINE_VECTORS,
				 (gint64)VECTOR_BYTES * register_vector_index(operand->reg.value),
				 operand->size >= 64 };
	else if (is_global(operand))
		*place = (Slot){ MACHINE_IMAGE, (gint64)operand_displacement(instruction, operand),
				 operand->size == 64 };
	else
		return find_in_frame(machine, run, operand, place);
	return true;
}

/* The cell that an operand of 32 or 64 bits is, or NO_INDEX. */
static gint find_cell(Machine *machine, const Run *run, const Instruction *instruction,
		      const ZydisDecodedOperand *operand)
{
	Slot place;

	if (operand->size != 32 && operand->size != 64)
		return NO_INDEX;
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_vector(operand))
		return register_dwarf_number(operand->reg.value);
	return find_place(machine, run, instruction, operand, &place)
		       ? machine_find_slot(machine, place)
		       : NO_INDEX;
}

static bool read_operand(Machine *machine, Run *run, const Instruction *instruction, guint index,
			 Value *value)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*value = value_of_constant(operand->imm.value.u);
		return true;
	}
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return find_address(machine, run, instruction, operand, value);

	gint cell = find_cell(machine, run, instruction, operand);
	if (cell == NO_INDEX)
		return false;
	*value = machine_value(machine, &run->cells, (guint)cell);
	value->narrow |= operand->size == 32;
	if (cell < CELL_REGISTERS)
		run->cells.doubtful &= ~(1U << cell);
	return true;
}

static bool scale(Value *result, Value value, guint64 factor)
{
	*result = (Value){ 0 };
	return value_add(result, &value, factor);
}

/* Code that is short of registers scales a count in place, and then back. */
static bool undo_scaling(const Derivation *shift, Value *result)
{
	guint count = shift->constant & 63;
	guint64 bits = shift->input.sum.constant;

	*result = shift->input;
	result->sum.constant = (guint64)((gint64)bits >> count);
	for (guint i = 0; i < AFFINE_MAX_TERMS; i++) {
		bits |= result->sum.factors[i];
		result->sum.factors[i] = (guint64)((gint64)result->sum.factors[i] >> count);
	}
	return shift->operation == ZYDIS_MNEMONIC_SAR && shift->size_bits == 64 &&
	       !result->narrow && (bits & ((1ULL << count) - 1)) == 0;
}

/* NO_INDEX unless the operand is the lowest byte of a general register. */
static gint find_byte_register(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;

	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 8 &&
			       (reg < ZYDIS_REGISTER_AH || reg > ZYDIS_REGISTER_BH)
		       ? register_dwarf_number(reg)
		       : NO_INDEX;
}

static bool shift_or_mask(Machine *machine, Run *run, const Instruction *instruction, Value *result)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	bool tests = instruction->info.mnemonic == ZYDIS_MNEMONIC_TEST;
	Derivation derivation = { .operation =
					  tests ? ZYDIS_MNEMONIC_AND : instruction->info.mnemonic,
				  .size_bits = MAX(operands[0].size, 32),
				  .constant = operands[1].imm.value.u };

	if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	/* A test of low bits uses a register's low byte. */
	if (tests && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].size == 8)
		return derivation.constant < 0x80 && find_byte_register(operands) != NO_INDEX &&
		       add_register(machine, run, &derivation.input, operands[0].reg.value, 1) &&
		       machine_derive(machine, derivation, result);
	return read_operand(machine, run, instruction, 0, &derivation.input) &&
	       (undo_scaling(&derivation, result) || machine_derive(machine, derivation, result));
}

/* The new first operand of an instruction that is linear; false for any other. For a compare, that
 * of the subtraction. */
static bool compute(Machine *machine, Run *run, const Instruction *instruction, Value *result)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	guint count = instruction->info.operand_count_visible;
	bool same_twice = instruction_repeats_register(instruction);
	Value other = value_of_constant(1);

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_MOV:
		return read_operand(machine, run, instruction, 1, result);
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		if (!read_operand(machine, run, instruction, 1, result))
			return false;
		if (value_is_constant(result))
			*result = value_of_constant((guint64)(gint32)result->sum.constant);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_CMP:
		return read_operand(machine, run, instruction, 0, result) &&
		       read_operand(machine, run, instruction, 1, &other) &&
		       value_add(result, &other, mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return read_operand(machine, run, instruction, 0, result) &&
		       value_add(result, &other, mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
	case ZYDIS_MNEMONIC_NEG:
		return read_operand(machine, run, instruction, 0, &other) &&
		       scale(result, other, -1);
	case ZYDIS_MNEMONIC_XOR:
		*result = (Value){ 0 };
		return same_twice;
	case ZYDIS_MNEMONIC_TEST:
		return same_twice ? read_operand(machine, run, instruction, 0, result)
				  : shift_or_mask(machine, run, instruction, result);
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_SAR:
	case ZYDIS_MNEMONIC_SHR:
		return shift_or_mask(machine, run, instruction, result);
	case ZYDIS_MNEMONIC_SHL:
		return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		       read_operand(machine, run, instruction, 0, &other) &&
		       scale(result, other, 1ULL << (operands[1].imm.value.u & 63));
	case ZYDIS_MNEMONIC_IMUL:
		return count == 3 && read_operand(machine, run, instruction, 1, &other) &&
		       scale(result, other, operands[2].imm.value.u);
	default:
		return false;
	}
}

static void set_flags(Machine *machine, Run *run, const Instruction *instruction,
		      const Value *result)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	const ZydisAccessedFlags *effect = instruction->info.cpu_flags;
	Comparison *flags = &run->flags;

	if (!effect || !(effect->modified | effect->set_0 | effect->set_1 | effect->undefined))
		return;
	*flags = (Comparison){ 0 };
	if (!result)
		return;
	if (mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_SUB) {
		flags->has_carry = true;
		flags->known = read_operand(machine, run, instruction, 0, &flags->left) &&
			       read_operand(machine, run, instruction, 1, &flags->right);
	} else if (mnemonic != ZYDIS_MNEMONIC_IMUL) {
		flags->known = true;
		flags->left = *result;
	}
}

static void forget_written(Machine *machine, Run *run, const Instruction *instruction)
{
	ZydisInstructionCategory category = instruction->info.meta.category;
	bool moves_stack = category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
			   category == ZYDIS_CATEGORY_CALL;

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
		Slot place;

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
		    (moves_stack && hidden))
			continue;
		if (find_place(machine, run, instruction, operand, &place))
			machine_forget_slots(machine, run, place, operand->size / 8);
		else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 register_dwarf_number(operand->reg.value) != NO_INDEX)
			machine_forget(machine, run,
				       (guint)register_dwarf_number(operand->reg.value));
	}
}

static void run_stack_effects(Machine *machine, Run *run, const Instruction *instruction)
{
	ZydisInstructionCategory category = instruction->info.meta.category;
	Value stack = machine_value(machine, &run->cells, CELL_RSP);

	if (category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP) {
		stack.sum.constant += category == ZYDIS_CATEGORY_POP ? 8 : -8;
		machine_write(machine, run, CELL_RSP, stack);
	}
	if (category == ZYDIS_CATEGORY_PUSH)
		machine_forget_slots(
			machine, run,
			(Slot){ stack.sum.symbols[0], (gint64)stack.sum.constant, true }, 8);
	if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_SYSCALL) {
		machine_forget(machine, run, CELL_RAX);
		machine_forget(machine, run, CELL_RDX);
		run->cells.doubtful = ~CELLS_CALLEE_SAVED & ~(1U << CELL_RAX | 1U << CELL_RDX);
		machine_forget_slots(machine, run, (Slot){ MACHINE_VECTORS, 0, true }, G_MAXINT64);
		run->flags.known = false;
		run->has_called = true;
	}
}

/* Its symbol stands for the whole register, even after a 32-bit operation. */
static bool zero_extends(const Instruction *instruction)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;

	return mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_SAR ||
	       mnemonic == ZYDIS_MNEMONIC_SHR;
}

/* The cell of an operand that may be a whole vector register, of which only the lowest word counts.
 */
static gint find_word(Machine *machine, const Run *run, const Instruction *instruction,
		      ZydisDecodedOperand operand, guint size_bits)
{
	operand.size = size_bits;
	return find_cell(machine, run, instruction, &operand);
}

static bool move_through_vector(Machine *machine, Run *run, const Instruction *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0];
	const ZydisDecodedOperand *from =
		&instruction->operands[MAX(instruction->info.operand_count_visible, 1) - 1];
	guint size_bits = instruction_parked_bits(instruction);

	if (size_bits == 0)
		return false;

	/* That is a floating-point constant, and would only use up a cell. */
	if (is_global(from))
		return false;

	gint source = find_word(machine, run, instruction, *from, size_bits);
	gint target = find_word(machine, run, instruction, *to, size_bits);
	if (source == NO_INDEX || target == NO_INDEX)
		return false;

	Value value = machine_value(machine, &run->cells, (guint)source);
	value.narrow |= size_bits == 32;
	run->position++;
	forget_written(machine, run, instruction);
	machine_write(machine, run, (guint)target, value);
	return true;
}

static bool has_known_byte(const Value *value)
{
	guint64 factors = 0;

	for (guint i = 0; i < AFFINE_MAX_TERMS; i++)
		factors |= value->sum.factors[i];
	return (guint8)factors == 0;
}

/* NO_INDEX unless it is known. */
static gint read_byte(const Machine *machine, const Run *run, const ZydisDecodedOperand *operand)
{
	gint cell = find_byte_register(operand);

	if (cell == NO_INDEX)
		return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? (guint8)operand->imm.value.u
								     : NO_INDEX;

	Value value = machine_value(machine, &run->cells, (guint)cell);
	return has_known_byte(&value) && !(run->cells.doubtful & 1U << cell)
		       ? (guint8)value.sum.constant
		       : NO_INDEX;
}

/* Where the rest of the register is not known, it is 256 times a new symbol. */
static bool move_byte(Machine *machine, Run *run, const Instruction *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0];
	bool extends = instruction->info.mnemonic == ZYDIS_MNEMONIC_MOVZX && to->size >= 32;

	if (!extends && instruction->info.mnemonic != ZYDIS_MNEMONIC_MOV)
		return false;

	gint cell = extends ? register_dwarf_number(to->reg.value) : find_byte_register(to);
	gint byte =
		cell == NO_INDEX ? NO_INDEX : read_byte(machine, run, &instruction->operands[1]);
	if (byte == NO_INDEX)
		return false;

	Value value = extends ? (Value){ 0 } : machine_value(machine, &run->cells, (guint)cell);
	run->position++;
	if (!extends && (!has_known_byte(&value) || run->cells.doubtful & 1U << cell)) {
		machine_forget(machine, run, (guint)cell);
		scale(&value, machine_value(machine, &run->cells, (guint)cell), 256);
	}
	value.sum.constant = (value.sum.constant & ~0xffULL) | (guint)byte;
	machine_write(machine, run, (guint)cell, value);
	return true;
}

void execute_instruction(Machine *machine, Run *run, const Instruction *instruction)
{
	if (move_through_vector(machine, run, instruction) || move_byte(machine, run, instruction))
		return;

	const ZydisDecodedOperand *first = &instruction->operands[0];
	Value result;
	bool linear = compute(machine, run, instruction, &result);
	gint target = linear && (first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			      ? find_cell(machine, run, instruction, first)
			      : NO_INDEX;

	run->position++;
	set_flags(machine, run, instruction, linear ? &result : NULL);
	forget_written(machine, run, instruction);
	run_stack_effects(machine, run, instruction);
	if (target == NO_INDEX)
		return;
	if (first->size == 32 && target < CELL_REGISTERS && value_is_constant(&result))
		result = value_of_constant((guint32)result.sum.constant);
	else if (target >= CELL_REGISTERS || !zero_extends(instruction))
		result.narrow |= first->size == 32;
	machine_write(machine, run, (guint)target, result);
}
