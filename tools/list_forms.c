/* tools/list_forms.c
 *
 * Prints a line for each instruction form, for generate_tables.py: mnemonic, shape, the shape of
 * its register form, whether it loads and stores, and an encoding in hexadecimal.
 */
#include <stdio.h>

#include "tools/encodings.h"

static bool accesses_memory(const Instruction *instruction, ZydisOperandActions actions)
{
	for (guint i = 0; i < instruction->info.operand_count; i++)
		if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    (instruction->operands[i].actions & actions))
			return true;
	return false;
}

int main(void)
{
	g_autoptr(GPtrArray) encodings = encodings_list();

	for (guint i = 0; i < encodings->len; i++) {
		const Encoding *encoding = encodings->pdata[i];
		const Instruction *instruction = &encoding->instruction;
		Form twin = form_with_registers(encoding->form);

		if (g_str_has_prefix(ZydisISAExtGetString(instruction->info.meta.isa_ext), "KNC"))
			continue;
		printf("%s,%s,%s,%d,%d,", ZydisMnemonicGetString(encoding->form.mnemonic),
		       encoding->form.shape, twin.shape,
		       accesses_memory(instruction, ZYDIS_OPERAND_ACTION_MASK_READ),
		       accesses_memory(instruction, ZYDIS_OPERAND_ACTION_MASK_WRITE));
		for (guint byte = 0; byte < instruction->info.length; byte++)
			printf("%02x", encoding->code[byte]);
		putchar('\n');
	}
	return 0;
}
