#include "analyze/effects.h"

#include <criterion/criterion.h>

#include "tests/support/listing.h"
#include "tests/support/shell.h"

TestSuite(effects, .init = scratch_enter, .fini = scratch_leave);

static Instruction assemble(const char *text)
{
	g_autoptr(GArray) code = listing_assemble(text);

	return g_array_index(code, Instruction, 0);
}

Test(effects, include_hidden_registers_and_those_of_an_address)
{
	const guint rax = 1 << 0, rcx = 1 << 1, rdx = 1 << 2, rbx = 1 << 3;
	Instruction multiply = assemble("mull (%rbx,%rcx)");

	cr_expect_eq(instruction_reads(&multiply), rax | rbx | rcx);
	cr_expect_eq(instruction_writes(&multiply), rax | rdx);
}

Test(effects, subtracting_a_negative_constant_adds)
{
	Instruction release = assemble("sub $-128, %rsp");
	Instruction variable = assemble("sub %rax, %rsp");
	gint64 constant = 0;

	cr_expect(instruction_adds_constant(&release, &constant));
	cr_expect_eq(constant, 128);
	cr_expect_not(instruction_adds_constant(&variable, &constant));
}

Test(effects, an_address_by_rip_counts_from_the_next_instruction)
{
	Instruction lea = assemble("lea 0x10(%rip), %rax");

	cr_expect_eq(operand_displacement(&lea, &lea.operands[1]), lea.address.value + 7 + 0x10);
	cr_expect(operand_is_variable(&lea.operands[1]));
	cr_expect_not(operand_touches_memory(&lea, &lea.operands[1]));
}

Test(effects, an_integer_is_parked_by_moves_of_one_word_or_of_a_whole_xmm)
{
	static const struct {
		const char *text;
		guint bits;
	} cases[] = {
		{ "movd %eax, %xmm1", 32 },	   { "vmovq %xmm17, %rax", 64 },
		{ "vmovq 8(%rsp), %xmm1", 64 },	   { "kmovd %k1, %eax", 32 },
		{ "kmovq %rax, %k1", 64 },	   { "movdqa %xmm1, %xmm2", 64 },
		{ "vmovdqa64 %xmm17, %xmm2", 64 }, { "vmovdqa64 %xmm17, %xmm2{%k1}", 0 },
		{ "vmovdqa %ymm1, %ymm2", 0 },	   { "movdqa (%rax), %xmm2", 0 },
		{ "movdqa %xmm2, (%rax)", 0 },	   { "mov %rax, %rbx", 0 },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		Instruction move = assemble(cases[i].text);

		cr_expect_eq(instruction_parked_bits(&move), cases[i].bits, "%s", cases[i].text);
	}
}
