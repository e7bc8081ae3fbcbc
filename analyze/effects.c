#include "analyze/effects.h"

static guint find_registers(const Instruction *instruction, ZydisOperandActions actions)
{
	guint bits = 0;

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (operand->actions & actions))
			bits |= register_general_bit(operand->reg.value);
	}
	return bits;
}

guint instruction_reads(const Instruction *instruction)
{
	guint bits = find_registers(instruction, ZYDIS_OPERAND_ACTION_MASK_READ);

	for (guint i = 0; i < instruction->info.operand_count; i++)
		bits |= operand_address_registers(&instruction->operands[i]);
	return bits;
}

guint instruction_writes(const Instruction *instruction)
{
	return find_registers(instruction, ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

guint operand_address_registers(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY
		       ? register_general_bit(operand->mem.base) |
				 register_general_bit(operand->mem.index)
		       : 0;
}

bool instruction_copies(const Instruction *instruction)
{
	switch (instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return true;
	default:
		return false;
	}
}

static bool is_xmm(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_XMM;
}

static bool copies_whole_xmm(const Instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;

	return is_xmm(&operands[0]) &&
	       is_xmm(&operands[instruction->info.operand_count_visible - 1]) &&
	       instruction->info.avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED;
}

guint instruction_parked_bits(const Instruction *instruction)
{
	switch (instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOVD:
	case ZYDIS_MNEMONIC_VMOVD:
	case ZYDIS_MNEMONIC_KMOVD:
		return 32;
	case ZYDIS_MNEMONIC_MOVQ:
	case ZYDIS_MNEMONIC_VMOVQ:
	case ZYDIS_MNEMONIC_KMOVQ:
		return 64;
	/* From one vector register to another, it moves them as integer vectors. */
	case ZYDIS_MNEMONIC_MOVDQA:
	case ZYDIS_MNEMONIC_VMOVDQA:
	case ZYDIS_MNEMONIC_VMOVDQA32:
	case ZYDIS_MNEMONIC_VMOVDQA64:
		return copies_whole_xmm(instruction) ? 64 : 0;
	default:
		return 0;
	}
}

bool instruction_adds_constant(const Instruction *instruction, gint64 *constant)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;

	if ((mnemonic != ZYDIS_MNEMONIC_ADD && mnemonic != ZYDIS_MNEMONIC_SUB) ||
	    instruction->operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	gint64 given = (gint32)instruction->operands[1].imm.value.s;

	*constant = mnemonic == ZYDIS_MNEMONIC_ADD ? given : -given;
	return true;
}

bool instruction_repeats_register(const Instruction *instruction)
{
	if (instruction->info.operand_count_visible < 2)
		return false;
	const ZydisDecodedOperand *last =
		&instruction->operands[instruction->info.operand_count_visible - 1];

	return last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last->reg.value == last[-1].reg.value;
}

bool instruction_clears(const Instruction *instruction)
{
	const char *name = ZydisMnemonicGetString(instruction->info.mnemonic);

	return instruction_repeats_register(instruction) &&
	       (strstr(name, "xor") || strstr(name, "sub"));
}

bool instruction_is_atomic(const Instruction *instruction)
{
	return (instruction->info.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	       (instruction->info.mnemonic == ZYDIS_MNEMONIC_XCHG &&
		(instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
		 instruction->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY));
}

bool operand_touches_memory(const Instruction *instruction, const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = instruction->info.meta.category;

	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && operand->actions &&
	       category != ZYDIS_CATEGORY_WIDENOP && category != ZYDIS_CATEGORY_NOP &&
	       category != ZYDIS_CATEGORY_PREFETCH && category != ZYDIS_CATEGORY_PREFETCHWT1;
}

guint64 operand_displacement(const Instruction *instruction, const ZydisDecodedOperand *operand)
{
	guint64 next = instruction->address.value + instruction->info.length;

	return (guint64)operand->mem.disp.value +
	       (operand->mem.base == ZYDIS_REGISTER_RIP ? next : 0);
}

bool operand_is_on_stack(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.index == ZYDIS_REGISTER_NONE &&
	       (operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP);
}

bool operand_is_variable(const ZydisDecodedOperand *operand)
{
	return operand_is_on_stack(operand) || (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
						operand->mem.base == ZYDIS_REGISTER_RIP);
}
