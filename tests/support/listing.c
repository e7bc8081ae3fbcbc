#include "tests/support/listing.h"

#include <criterion/criterion.h>

#include "tests/support/shell.h"

GBytes *listing_encode(const char *text)
{
	char *code = NULL;
	gsize size_bytes = 0;

	cr_assert(g_file_set_contents("listing.s", text, -1, NULL));
	shell("llvm-mc-19 -triple=x86_64 -filetype=obj listing.s -o listing.o && "
	      "llvm-objcopy-19 -O binary -j .text listing.o listing.bin");
	cr_assert(g_file_get_contents("listing.bin", &code, &size_bytes, NULL));
	return g_bytes_new_take(code, size_bytes);
}

GArray *listing_assemble(const char *text)
{
	GArray *instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	g_autoptr(GBytes) bytes = listing_encode(text);
	gsize size_bytes = 0;
	const guint8 *code = g_bytes_get_data(bytes, &size_bytes);
	Instruction instruction;

	for (gsize at = 0; at < size_bytes; at += instruction.info.length) {
		cr_assert(instruction_decode(&instruction, (ElfVaddr){ 0x1000 + at }, code + at,
					     size_bytes - at));
		g_array_append_val(instructions, instruction);
	}
	return instructions;
}
