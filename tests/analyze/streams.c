#include "analyze/streams/streams.h"

#include <criterion/criterion.h>

#include "tests/support/listing.h"
#include "tests/support/shell.h"

TestSuite(streams, .init = scratch_enter, .fini = scratch_leave);

/* For each access: its stream as a letter, its step, and "<source@distance" if it has one. */
static void expect_accesses(const char *body, const char *expected)
{
	static const char *const kinds[] = {
		[STEP_INVARIANT] = "n", [STEP_UNKNOWN] = "?", [STEP_INDIRECT] = "*"
	};
	g_autoptr(GArray) code = listing_assemble(body);
	g_autoptr(Streams) streams = streams_create((const Instruction *)code->data, code->len);
	g_autoptr(GString) text = g_string_new("");

	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *access = &streams->accesses[i];
		const Stream *stream = &streams->streams[access->stream];

		g_string_append_printf(text, "%s%c", i ? " " : "", 'a' + access->stream);
		if (stream->kind == STEP_CONSTANT)
			g_string_append_printf(text, "%d", (int)stream->step_bytes);
		else
			g_string_append(text, kinds[stream->kind]);
		if (access->source >= 0)
			g_string_append_printf(text, "<%d@%u%s", access->source,
					       access->source_distance,
					       access->source_covers ? "" : "part");
	}
	cr_expect_str_eq(text->str, expected, "%s: got %s", body, text->str);
}

Test(streams, steps_follow_counters_and_pointers)
{
	expect_accesses("mov (%rdi,%rax,8), %rbx; mov 8(%rdi,%rax,8), %rbx; mov (%rsi), %rbx;"
			"mov 8(%rip), %rbx; add $2, %rax; lea -4(%rsi), %rsi",
			"a16 a16 b-4 c0");
}

Test(streams, a_step_in_a_register_is_invariant)
{
	expect_accesses("mov (%rdi), %rbx; add %rdx, %rdi", "an");
	expect_accesses("mov %eax, %ecx; imul %edx, %ecx; movslq %ecx, %rcx;"
			"mov (%rdi,%rcx,8), %rbx; inc %eax",
			"an");
}

Test(streams, a_loaded_address_is_indirect)
{
	expect_accesses("movslq (%rsi,%rax,4), %rcx; addsd (%rdi,%rcx,8), %xmm0; inc %rax",
			"a4 b*");
	expect_accesses("mov 8(%rax), %rax", "a*");
	expect_accesses("vgatherdpd %ymm2, (%rdi,%xmm1,8), %ymm0", "a*");
}

Test(streams, a_masked_or_clobbered_address_is_unknown)
{
	expect_accesses("mov (%rdi,%rax), %bl; inc %rax; and $63, %rax", "a?");
	expect_accesses("mov (%rax), %bl; mov (%rbp), %bl; call *%r12", "a? b0 c0");
}

Test(streams, a_chain_of_masked_indexes_is_indirect)
{
	expect_accesses("and %ebx, %ecx; movzwl (%rdi,%rcx,2), %ecx", "a*");
}

Test(streams, counters_may_live_on_the_stack)
{
	expect_accesses("mov -4(%rbp), %eax; cltq; shl $3, %rax; add -16(%rbp), %rax;"
			"movsd (%rax), %xmm0; addl $1, -4(%rbp)",
			"a0<3@1 a0 b8 a0<3@1");
}

Test(streams, pointers_may_be_parked_in_vector_and_mask_registers)
{
	expect_accesses("vmovq %xmm28, %rdx; vmovupd (%rdx,%rax), %zmm0; kmovq %k1, %rdx;"
			"vmovupd %zmm0, (%rdx,%rax); add $64, %rax",
			"a64 b64");
	expect_accesses("movq %xmm1, %rdx; mov (%rdx), %ebx; add $4, %rdx; movq %rdx, %xmm1", "a4");
	expect_accesses(
		"vmovdqa64 %xmm17, %xmm1; vmovq %xmm1, %rdx; mov (%rdx), %ebx; add $4, %rdx;"
		"vmovq %rdx, %xmm17",
		"a4");
	expect_accesses("movq (%rsi), %xmm1; movq %xmm1, %rdx; mov (%rdx), %ebx; add $8, %rsi",
			"a8 b*");
}

Test(streams, a_parked_pointer_is_lost_to_vector_work_and_calls)
{
	expect_accesses("vmovq %xmm1, %rdx; mov (%rdx), %ebx; vpaddq %ymm2, %ymm1, %ymm1", "a?");
	expect_accesses("movq %xmm1, %rdx; mov (%rdx), %ebx; call *%r12", "a? b0");
}

Test(streams, a_copy_of_a_counter_is_the_same_stream)
{
	expect_accesses("movsd (%rdi,%rdx,8), %xmm0; movsd %xmm0, (%rdi,%rax,8);"
			"mov %rax, %rdx; inc %rax",
			"a8<1@1 a8");
}

Test(streams, a_load_finds_the_last_store_of_its_bytes)
{
	expect_accesses("mov 32(%rdi), %rax; mov %rax, (%rdi); sub $8, %rdi", "a-8<1@4 a-8");
	expect_accesses("mov %rax, 8(%rdi); mov %rax, 16(%rdi); mov (%rdi), %rbx; add $8, %rdi",
			"a8 a8 a8<0@1");
	expect_accesses("mov -8(%rdi), %rax; mov %rax, (%rdi); add $16, %rdi", "a16 a16");
	expect_accesses("movups -8(%rdi), %xmm0; movups %xmm0, (%rdi); add $16, %rdi",
			"a16<1@1part a16");
	expect_accesses("mov (%rdi), %rax; add %rdx, %rdi; mov %rax, (%rdi)", "an<1@1 bn");
	expect_accesses("push %rax; pop %rbx", "a0 a0<0@0");
}
