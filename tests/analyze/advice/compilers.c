/* Advice names only options that the loop's own compiler takes. */
#include <criterion/criterion.h>

#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

#define RUSTC "clang LLVM (rustc version 1.63.0)"
#define GO "Go cmd/compile go1.19.8; regabi"
#define DENSE_LOOP                                                                                 \
	"void kernel(float *restrict a, float *b, long n) {\n"                                     \
	"  for (long i = 0; i < n; i++) a[i] = (b[i] + 1) * (b[i] - 2); }\n"
#define CALLS_TINY                                                                                 \
	"__attribute__((noipa)) long tiny(long x) { return x + 1; }\n"                             \
	"void kernel(long *a, long n) { while (n--) a[n] = tiny(a[n]); }\n"

TestSuite(advice_compilers, .init = kernel_set_up, .fini = scratch_leave);

static void expect_advice_text(const char *kind, const char *part)
{
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");
	const json_t *advice = find_advice(analysis, kind);

	cr_assert_not_null(advice);
	expect_text(json_string_value(json_object_get(advice, "text")), part);
}

Test(advice_compilers, gives_rust_its_own_option_for_wider_vectors)
{
	compile_kernel_as(RUSTC, "gcc -O3", DENSE_LOOP);
	expect_advice_text("wider", "Build with -Ctarget-cpu=native, or -Ctarget-cpu=x86-64-v3");
	compile_kernel("gcc -O3", DENSE_LOOP);
	expect_advice_text("wider", "Build with -march=native, or -march=x86-64-v3");
}

Test(advice_compilers, says_that_go_will_not_vectorize)
{
	compile_kernel_as(GO, "gcc -O1", DENSE_LOOP);
	expect_advice_text("vectorize", "takes assembly or a library");
}

Test(advice_compilers, gives_go_no_option_to_align_a_loop)
{
	compile_kernel_as(GO, "gcc -O1",
			  "void kernel(volatile int *a, long n) {\n"
			  "  asm volatile(\".p2align 6; .skip 60, 0x90\");\n"
			  "  do (void)*a; while (--n); }\n");
	expect_verdict(0, "across two cache lines. ");
}

static void expect_means_of_inlining(const char *producer, const char *means)
{
	compile_kernel_as(producer, "gcc -O2 -fvisibility=hidden", CALLS_TINY);
	g_autoptr(Diagnosis) diagnosis = diagnose_with_callee((LoopFacts){ 0 }, "tiny");

	cr_assert_eq(diagnosis->advice->len, 1, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, means);
}

Test(advice_compilers, gives_each_language_its_own_means_of_inlining)
{
	expect_means_of_inlining(RUSTC, "mark it #[inline]");
	expect_means_of_inlining(GO, "-gcflags=-m=2");
	expect_means_of_inlining("GNU Fortran2008 12.2.0", "same file, or link with -flto");
	expect_means_of_inlining("GNU C17 12.2.0", "or a header, or link with -flto");
}
