#include "analyze/model/shortcut.h"

#include <string.h>

#include "analyze/effects.h"

static bool is_unmasked(const Instruction *instruction)
{
	return instruction->info.avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED;
}

static bool is_full_move(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOVAPD:
	case ZYDIS_MNEMONIC_MOVAPS:
	case ZYDIS_MNEMONIC_MOVDQA:
	case ZYDIS_MNEMONIC_MOVDQU:
	case ZYDIS_MNEMONIC_MOVUPD:
	case ZYDIS_MNEMONIC_MOVUPS:
	case ZYDIS_MNEMONIC_VMOVAPD:
	case ZYDIS_MNEMONIC_VMOVAPS:
	case ZYDIS_MNEMONIC_VMOVDQA:
	case ZYDIS_MNEMONIC_VMOVDQA32:
	case ZYDIS_MNEMONIC_VMOVDQA64:
	case ZYDIS_MNEMONIC_VMOVDQU:
	case ZYDIS_MNEMONIC_VMOVDQU8:
	case ZYDIS_MNEMONIC_VMOVDQU16:
	case ZYDIS_MNEMONIC_VMOVDQU32:
	case ZYDIS_MNEMONIC_VMOVDQU64:
	case ZYDIS_MNEMONIC_VMOVUPD:
	case ZYDIS_MNEMONIC_VMOVUPS:
		return true;
	default:
		return false;
	}
}

static bool is_register_move(const Instruction *instruction, Form form)
{
	if (form.shape[0] != form.shape[1] || !is_unmasked(instruction))
		return false;
	if (form.mnemonic == ZYDIS_MNEMONIC_MOV)
		return form.shape[0] == 'd' || form.shape[0] == 'q';
	return is_full_move(form.mnemonic);
}

static Shortcut idiom_of_mnemonic(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_VPXORD:
	case ZYDIS_MNEMONIC_VPXORQ:
	case ZYDIS_MNEMONIC_VXORPD:
	case ZYDIS_MNEMONIC_VXORPS:
		return SHORTCUT_ZERO;
	case ZYDIS_MNEMONIC_PCMPEQB ... ZYDIS_MNEMONIC_PCMPEQW:
	case ZYDIS_MNEMONIC_PCMPGTB ... ZYDIS_MNEMONIC_PCMPGTW:
	case ZYDIS_MNEMONIC_PSUBB ... ZYDIS_MNEMONIC_PSUBW:
	case ZYDIS_MNEMONIC_VPCMPEQB ... ZYDIS_MNEMONIC_VPCMPEQW:
	case ZYDIS_MNEMONIC_VPCMPGTB ... ZYDIS_MNEMONIC_VPCMPGTW:
	case ZYDIS_MNEMONIC_VPSUBB ... ZYDIS_MNEMONIC_VPSUBW:
		return SHORTCUT_INDEPENDENT;
	default:
		return SHORTCUT_NONE;
	}
}

static Shortcut idiom_of(const Instruction *instruction, Form form)
{
	Shortcut idiom = idiom_of_mnemonic(form.mnemonic);

	if (idiom == SHORTCUT_NONE || !is_unmasked(instruction) || form.shape[0] == 'b' ||
	    form.shape[0] == 'w')
		return SHORTCUT_NONE;
	return instruction_repeats_register(instruction) ? idiom : SHORTCUT_NONE;
}

/* For a push or pop, the stack engine moves RSP. */
static bool only_moves_data(Form form)
{
	switch (form.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
		return true;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
		return g_ascii_isupper(form.shape[0]) ||
		       (g_ascii_isupper(form.shape[1]) && strchr("dq", form.shape[0]));
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_VMOVSD:
	case ZYDIS_MNEMONIC_VMOVSS:
		return strpbrk(form.shape, "DQ");
	default:
		return is_full_move(form.mnemonic) && strpbrk(form.shape, "XYZ");
	}
}

Shortcut shortcut_find(const Instruction *instruction, Form form)
{
	if (only_moves_data(form))
		return SHORTCUT_ACCESS;
	return is_register_move(instruction, form) ? SHORTCUT_MOVE : idiom_of(instruction, form);
}
