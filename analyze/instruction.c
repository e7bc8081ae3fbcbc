#include "analyze/instruction.h"

bool instruction_decode(Instruction *instruction, ElfVaddr address, const guint8 *code,
			gsize size_bytes)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	instruction->address = address;
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size_bytes, &instruction->info,
						   instruction->operands));
}

void instruction_decode_block(const Function *function, const Block *block, GArray *instructions)
{
	gsize size_bytes = 0;
	const guint8 *code = function_code(function, block->address, &size_bytes);
	Instruction instruction;

	size_bytes = MIN(size_bytes, block->size_bytes);
	for (gsize at = 0; at < size_bytes; at += instruction.info.length) {
		ElfVaddr address = { block->address.value + at };

		if (!instruction_decode(&instruction, address, code + at, size_bytes - at))
			return;
		g_array_append_val(instructions, instruction);
	}
}

char *instruction_format(const Instruction *instruction)
{
	ZydisFormatter formatter;
	char text[256] = "";

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, &instruction->info, instruction->operands,
					instruction->info.operand_count_visible, text, sizeof(text),
					instruction->address.value, NULL);
	return g_strdup(text);
}
