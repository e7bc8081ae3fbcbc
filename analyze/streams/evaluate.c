#include "analyze/streams/evaluate.h"

#include "analyze/effects.h"

/* NULL unless it is a general register. */
static __attribute__((nonnull)) Affine *register_at(Symbols *symbols, ZydisRegister reg)
{
	int index = register_general_index(reg);

	return index < 0 ? NULL : &symbols->registers[index];
}

/* -1 unless the operand is a vector or mask register. */
static int spare_of(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return -1;
	return reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7
		       ? VECTOR_REGISTERS + (int)(reg - ZYDIS_REGISTER_K0)
		       : register_vector_index(reg);
}

static bool pushes(const Instruction *instruction)
{
	return instruction->info.meta.category == ZYDIS_CATEGORY_PUSH ||
	       instruction->info.meta.category == ZYDIS_CATEGORY_CALL;
}

Affine evaluate_address(Symbols *symbols, const Instruction *instruction,
			const ZydisDecodedOperand *memory)
{
	const ZydisDecodedOperandMem *mem = &memory->mem;
	const Affine *base = register_at(symbols, mem->base);
	const Affine *index = register_at(symbols, mem->index);
	Affine address = base ? *base : (Affine){ 0 };

	if (mem->type == ZYDIS_MEMOP_TYPE_VSIB)
		return symbols_opaque(symbols, STEP_INDIRECT);
	if (index)
		address = symbols_sum(symbols, address, *index, mem->scale);
	if (mem->segment == ZYDIS_REGISTER_FS || mem->segment == ZYDIS_REGISTER_GS) {
		Affine segment = { .constant = mem->segment };

		address = symbols_sum(
			symbols, address,
			symbols_result(symbols, ZYDIS_MNEMONIC_RDFSBASE, segment, segment), 1);
	}
	address.constant += operand_displacement(instruction, memory);
	if (memory->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && pushes(instruction))
		address.constant -= memory->size / 8;
	return address;
}

static Affine read_operand(Symbols *symbols, const Instruction *instruction, guint index)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (Affine){ .constant = operand->imm.value.u };
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		Affine address = evaluate_address(symbols, instruction, operand);

		return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? address
								  : symbols_cell(symbols, address);
	}

	const Affine *value = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
				      ? register_at(symbols, operand->reg.value)
				      : NULL;

	if (!value)
		return symbols_opaque(symbols, STEP_UNKNOWN);
	if (operand->size >= 32)
		return *value;
	/* A part of a register wraps too soon to be linear. */
	return symbols_result(symbols, ZYDIS_MNEMONIC_MOVZX, *value,
			      (Affine){ .constant = operand->reg.value });
}

static void write_operand(Symbols *symbols, const Instruction *instruction, guint index,
			  Affine value)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		symbols_set_cell(symbols, evaluate_address(symbols, instruction, operand), value);
		return;
	}

	Affine *reg = register_at(symbols, operand->reg.value);

	if (reg)
		*reg = operand->size >= 32
			       ? value
			       : symbols_result(symbols, ZYDIS_MNEMONIC_MOV, *reg, value);
}

/* The new first operand of an instruction that is linear; false for any other. */
static bool run_linear(Symbols *symbols, const Instruction *instruction, Affine *result)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	guint count = instruction->info.operand_count_visible;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		*result = read_operand(symbols, instruction, 1);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		*result = read_operand(symbols, instruction, 0);
		*result = symbols_sum(symbols, *result, read_operand(symbols, instruction, 1),
				      mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
		return true;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		*result = read_operand(symbols, instruction, 0);
		result->constant += mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
		return true;
	case ZYDIS_MNEMONIC_NEG:
		*result = symbols_sum(symbols, (Affine){ 0 }, read_operand(symbols, instruction, 0),
				      -1);
		return true;
	case ZYDIS_MNEMONIC_XOR:
		*result = (Affine){ 0 };
		return instruction_repeats_register(instruction);
	case ZYDIS_MNEMONIC_SHL:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		*result = symbols_sum(symbols, (Affine){ 0 }, read_operand(symbols, instruction, 0),
				      1ULL << (operands[1].imm.value.u & 63));
		return true;
	case ZYDIS_MNEMONIC_IMUL:
		if (count < 2)
			return false;
		*result = read_operand(symbols, instruction, count - 2);
		*result = symbols_product(symbols, *result,
					  read_operand(symbols, instruction, count - 1));
		return true;
	default:
		return false;
	}
}

/* Runs a move of one integer into or out of a spare register; false for any other instruction. */
static bool run_parking(Symbols *symbols, const Instruction *instruction)
{
	if (instruction_parked_bits(instruction) == 0)
		return false;
	guint last = instruction->info.operand_count_visible - 1;
	int to = spare_of(&instruction->operands[0]);
	int from = spare_of(&instruction->operands[last]);
	Affine value = from < 0 ? read_operand(symbols, instruction, last)
				: symbols_spare(symbols, (guint)from);

	if (to < 0)
		write_operand(symbols, instruction, 0, value);
	else
		symbols_set_spare(symbols, (guint)to, value);
	return true;
}

static bool is_integer(Symbols *symbols, const ZydisDecodedOperand *operand)
{
	return operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	       register_at(symbols, operand->reg.value);
}

/* One value that stands for all that an instruction reads. */
static Affine combine_inputs(Symbols *symbols, const Instruction *instruction)
{
	const ZydisAccessedFlags *flags = instruction->info.cpu_flags;
	Affine value = { 0 };

	if ((flags && flags->tested) || !instruction->info.operand_count_visible)
		value = symbols_opaque(symbols, STEP_UNKNOWN);
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		bool is_hidden_state = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
				       !is_integer(symbols, operand);

		if (!is_hidden_state && (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ |
							     ZYDIS_OPERAND_ACTION_CONDWRITE)))
			value = symbols_result(symbols, instruction->info.mnemonic, value,
					       read_operand(symbols, instruction, i));
	}
	return value;
}

static void run_other(Symbols *symbols, const Instruction *instruction)
{
	Affine value = { 0 };
	guint written = 0;

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		int spare = spare_of(operand);

		if (spare >= 0)
			symbols_lose_spares(symbols, 1ULL << spare);
		if (!is_integer(symbols, operand))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			value = symbols_opaque(symbols, STEP_UNKNOWN);
		else if (!written++)
			value = combine_inputs(symbols, instruction);
		else
			value = symbols_result(symbols, instruction->info.mnemonic, value, value);
		write_operand(symbols, instruction, i, value);
	}
}

static void run_call(Symbols *symbols)
{
	for (guint reg = 0; reg < GENERAL_REGISTERS; reg++)
		if (!register_survives_call(reg))
			symbols->registers[reg] = symbols_opaque(symbols, STEP_UNKNOWN);
	symbols_lose_spares(symbols, G_MAXUINT64);
}

void evaluate_instruction(Symbols *symbols, const Instruction *instruction)
{
	Affine *stack = &symbols->registers[ZYDIS_REGISTER_RSP - ZYDIS_REGISTER_RAX];
	Affine value;

	if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL) {
		run_call(symbols);
	} else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_PUSH) {
		value = read_operand(symbols, instruction, 0);
		stack->constant -= instruction->info.operand_width / 8;
		symbols_set_cell(symbols, *stack, value);
	} else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_POP) {
		value = symbols_cell(symbols, *stack);
		stack->constant += instruction->info.operand_width / 8;
		write_operand(symbols, instruction, 0, value);
	} else if (run_linear(symbols, instruction, &value)) {
		write_operand(symbols, instruction, 0, value);
	} else if (!run_parking(symbols, instruction)) {
		run_other(symbols, instruction);
	}
}
