#include "analyze/model/form.h"

#include <string.h>

static char register_letter(ZydisRegister reg)
{
	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_GPR8:
		return 'b';
	case ZYDIS_REGCLASS_GPR16:
		return 'w';
	case ZYDIS_REGCLASS_GPR32:
		return 'd';
	case ZYDIS_REGCLASS_GPR64:
		return 'q';
	case ZYDIS_REGCLASS_XMM:
		return 'x';
	case ZYDIS_REGCLASS_YMM:
		return 'y';
	case ZYDIS_REGCLASS_ZMM:
		return 'z';
	case ZYDIS_REGCLASS_MASK:
		return 'k';
	case ZYDIS_REGCLASS_X87:
		return 'f';
	case ZYDIS_REGCLASS_MMX:
		return 'p';
	default:
		return 's';
	}
}

static char memory_letter(const Instruction *instruction, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstructionAvx *avx = &instruction->info.avx;
	const ZydisDecodedOperandMem *mem = &operand->mem;
	bool broadcasts = avx->broadcast.mode && !avx->broadcast.is_static;

	if (mem->type == ZYDIS_MEMOP_TYPE_AGEN)
		return mem->index && mem->base && mem->disp.value ? 'c' : 'a';
	/* A gather's cost goes with the width of its index. */
	if (mem->type == ZYDIS_MEMOP_TYPE_VSIB)
		return g_ascii_toupper(register_letter(mem->index));

	guint bits = broadcasts ? avx->vector_length : operand->size;

	if (bits < 8 || bits > 512 || (bits & (bits - 1)))
		return 'M';
	return "BWDQXYZ"[__builtin_ctz(bits / 8)];
}

Form form_of(const Instruction *instruction)
{
	Form form = { .mnemonic = instruction->info.mnemonic };
	guint length = 0;

	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			form.shape[length++] = register_letter(operand->reg.value);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			form.shape[length++] = memory_letter(instruction, operand);
		else
			form.shape[length++] = 'i';
	}
	return form;
}

Form form_with_registers(Form form)
{
	char *memory = strpbrk(form.shape, "BWDQXYZ");

	if (!memory)
		return form;
	if (*memory < 'X' && strpbrk(form.shape, "xyz"))
		*memory = 'x';
	else if (strchr(form.shape, 'p'))
		*memory = 'p';
	else
		*memory = g_ascii_tolower(*memory);
	return form;
}

guint64 form_key(Form form)
{
	guint64 key = 0;

	G_STATIC_ASSERT(sizeof(form) == sizeof(key));
	memcpy(&key, &form, sizeof(key));
	return key;
}
