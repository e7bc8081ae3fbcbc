#include "analyze/model/fusion.h"

#include "analyze/model/machine.h"

static bool has_operand_type(const Instruction *instruction, ZydisOperandType type)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (instruction->operands[i].type == type)
			return true;
	return false;
}

bool fusion_joins(const Uarch *uarch, const Instruction *first, const Instruction *branch)
{
	const ZydisAccessedFlags *flags = branch->info.cpu_flags;

	if (branch->info.meta.category != ZYDIS_CATEGORY_COND_BR || !flags || !flags->tested ||
	    first->address.value + first->info.length != branch->address.value)
		return false;

	bool is_intel = uarch->vendor == VENDOR_INTEL;
	bool has_immediate = has_operand_type(first, ZYDIS_OPERAND_TYPE_IMMEDIATE);
	bool is_arithmetic =
		uarch->fuses_arithmetic && first->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
	/* Intel fuses a test of sign, parity or overflow alone only with TEST and AND. */
	bool is_comparison = !is_intel || (flags->tested != ZYDIS_CPUFLAG_SF &&
					   flags->tested != ZYDIS_CPUFLAG_PF &&
					   flags->tested != ZYDIS_CPUFLAG_OF);

	if (has_immediate &&
	    (is_intel ? has_operand_type(first, ZYDIS_OPERAND_TYPE_MEMORY)
		      : first->info.raw.disp.size > 0 && !uarch->fuses_two_constants))
		return false;
	switch (first->info.mnemonic) {
	case ZYDIS_MNEMONIC_TEST:
		return true;
	case ZYDIS_MNEMONIC_CMP:
		return is_comparison;
	case ZYDIS_MNEMONIC_AND:
		return is_arithmetic;
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
		return is_arithmetic && !is_intel;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return is_arithmetic && is_comparison;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return is_arithmetic && is_comparison && !(flags->tested & ZYDIS_CPUFLAG_CF);
	default:
		return false;
	}
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

bool fusion_absorbs_move(const Uarch *uarch, const Instruction *move, const Instruction *next)
{
	if (!uarch->fuses_moves || move->info.mnemonic != ZYDIS_MNEMONIC_MOV)
		return false;
	switch (next->info.mnemonic) {
	case ZYDIS_MNEMONIC_ADC:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_NOT:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SAR:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_XOR:
		break;
	default:
		return false;
	}
	if (move->info.operand_width < 32 || has_operand_type(move, ZYDIS_OPERAND_TYPE_MEMORY) ||
	    has_operand_type(move, ZYDIS_OPERAND_TYPE_IMMEDIATE) ||
	    has_operand_type(next, ZYDIS_OPERAND_TYPE_MEMORY))
		return false;

	ZydisRegister copy = move->operands[0].reg.value;

	return is_register(&next->operands[0], copy) && !is_register(&next->operands[1], copy);
}
