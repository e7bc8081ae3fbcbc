#include "analyze/flow/step.h"

#include <Zydis/Zydis.h>

static StepKind classify(const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return STEP_NOP;
	case ZYDIS_MNEMONIC_CALL:
		return STEP_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return info->raw.imm[0].is_relative ? STEP_JUMP : STEP_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return STEP_RETURN;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return STEP_TRAP;
	case ZYDIS_MNEMONIC_INT3:
		return STEP_BREAKPOINT;
	default:
		return info->raw.imm[0].is_relative ? STEP_BRANCH : STEP_PLAIN;
	}
}

static void find_target(Step *step, const ZydisDecodedInstruction *info)
{
	bool has_address = info->raw.disp.size == 32 && info->raw.modrm.mod == 0;

	if (info->raw.imm[0].is_relative) {
		step->target = step_end(step) + info->raw.imm[0].value.u;
	} else if (has_address && info->raw.modrm.rm == 5) {
		step->target = step_end(step) + (guint64)info->raw.disp.value;
		step->through_slot = step->kind == STEP_CALL || step->kind == STEP_INDIRECT_JUMP;
	} else if (step->kind != STEP_CALL && has_address) {
		step->target = (guint64)info->raw.disp.value;
	} else if (info->mnemonic == ZYDIS_MNEMONIC_MOV && info->raw.imm[0].size >= 32) {
		step->target = info->raw.imm[0].value.u;
	}
}

Step step_decode(guint64 address, const guint8 *code, gsize size_bytes)
{
	Step step = { .address = address, .size_bytes = 1, .kind = STEP_UNDECODABLE };
	ZydisDecoder decoder;
	ZydisDecodedInstruction info;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size_bytes, &info)))
		return step;
	step.size_bytes = info.length;
	step.kind = classify(&info);
	find_target(&step, &info);
	if (step.through_slot && step.kind == STEP_INDIRECT_JUMP)
		step.kind = STEP_JUMP;
	return step;
}

bool step_decode_in_block(Step *step, const Function *function, const Block *block,
			  ElfVaddr address)
{
	guint64 into_bytes = address.value - block->address.value;
	gsize size_bytes = 0;
	const guint8 *code = function_code(function, address, &size_bytes);

	if (!code || into_bytes >= block->size_bytes || (block->flags & BLOCK_UNDECODABLE))
		return false;
	*step = step_decode(address.value, code, MIN(size_bytes, block->size_bytes - into_bytes));
	return step->kind != STEP_UNDECODABLE;
}
