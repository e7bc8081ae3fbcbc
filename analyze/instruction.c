#include "analyze/instruction.h"

#include <string.h>

bool instruction_decode(Instruction *instruction, ElfVaddr address, const guint8 *code,
			gsize size_bytes)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	instruction->address = address;
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size_bytes, &instruction->info,
						   instruction->operands));
}

bool instruction_decode_at(Instruction *instruction, const Function *function, ElfVaddr address)
{
	gsize size_bytes = 0;
	const guint8 *code = function_code(function, address, &size_bytes);

	return code && instruction_decode(instruction, address, code, size_bytes);
}

void instruction_decode_block(const Function *function, const Block *block, GArray *instructions)
{
	gsize size_bytes = 0;
	const guint8 *code = function_code(function, block->address, &size_bytes);

	size_bytes = MIN(size_bytes, block->size_bytes);
	for (gsize at = 0; at < size_bytes;) {
		ElfVaddr address = { block->address.value + at };
		guint index = instructions->len;
		/* In place, since it is a kilobyte. */
		Instruction *instruction = &g_array_index(g_array_set_size(instructions, index + 1),
							  Instruction, index);

		if (!instruction_decode(instruction, address, code + at, size_bytes - at)) {
			g_array_set_size(instructions, index);
			return;
		}
		at += instruction->info.length;
	}
}

/* Zydis names conditions by their flags, and compilers by the comparison. */
static void respell_condition(GString *text, const char *mnemonic)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const spellings[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" }
	};

	for (guint i = 0; i < G_N_ELEMENTS(stems); i++) {
		if (!g_str_has_prefix(mnemonic, stems[i]))
			continue;
		for (guint j = 0; j < G_N_ELEMENTS(spellings); j++) {
			if (!g_str_equal(mnemonic + strlen(stems[i]), spellings[j][0]))
				continue;
			g_autofree char *usual = g_strconcat(stems[i], spellings[j][1], NULL);

			g_string_replace(text, mnemonic, usual, 1);
		}
	}
}

/* Zydis adds a size to a vector instruction that has a memory operand, as in `vaddsdq`. Only a
 * conversion needs one. */
static void drop_vector_suffix(GString *text, const Instruction *instruction)
{
	const char *mnemonic = ZydisMnemonicGetString(instruction->info.mnemonic);
	gsize length = strlen(mnemonic);

	if (!g_str_has_prefix(text->str, mnemonic) || strstr(mnemonic, "cvt") ||
	    !strstr(text->str, "mm"))
		return;
	g_string_erase(text, (gssize)length, (gssize)strcspn(text->str + length, " "));
}

static GString *format_in(const Instruction *instruction, ZydisFormatterStyle style)
{
	static const ZydisFormatterProperty paddings[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING
	};
	ZydisFormatter formatter;
	char buffer[256] = "";

	ZydisFormatterInit(&formatter, style);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE,
				  style == ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL,
				  ZYAN_TRUE);
	for (guint i = 0; i < G_N_ELEMENTS(paddings); i++)
		ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, &instruction->info, instruction->operands,
					instruction->info.operand_count_visible, buffer,
					sizeof(buffer), instruction->address.value, NULL);
	return g_string_new(buffer);
}

char *instruction_format_intel(const Instruction *instruction)
{
	return g_string_free(format_in(instruction, ZYDIS_FORMATTER_STYLE_INTEL), FALSE);
}

char *instruction_format(const Instruction *instruction)
{
	GString *text = format_in(instruction, ZYDIS_FORMATTER_STYLE_ATT);

	drop_vector_suffix(text, instruction);
	respell_condition(text, ZydisMnemonicGetString(instruction->info.mnemonic));
	return g_string_free(text, FALSE);
}

bool instruction_decode_last(Instruction *last, const Function *function, const Block *block)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function, block, instructions);
	if (instructions->len > 0)
		*last = g_array_index(instructions, Instruction, instructions->len - 1);
	return instructions->len > 0;
}
