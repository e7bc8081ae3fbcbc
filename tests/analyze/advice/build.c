/* What the code and its debug info tell of how it was built. */
#include <criterion/criterion.h>

#include "analyze/advice/unoptimized.h"
#include "cli/view/binary.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

TestSuite(advice_build, .init = kernel_set_up, .fini = scratch_leave);

Test(advice_build, knows_unoptimized_code_by_its_instructions)
{
	const char *source =
		"void kernel(int *a, int n) { for (int i = 0; i < n; i++) a[i] += i; }";

	compile_kernel("clang -O0", source);
	cr_expect(advises("optimize"));
	compile_kernel("clang -O1 -fno-omit-frame-pointer", source);
	cr_expect_not(advises("optimize"));
	/* No vector register survives a call, so optimized code keeps these on the stack too. */
	compile_kernel("gcc -O2 -gno-record-gcc-switches",
		       "__float128 kernel(__float128 x, __float128 y, int n) {\n"
		       "  while (n--) { __float128 t = x * x - y * y; y = x * y + t; x = t; }\n"
		       "  return x + y; }\n");
	cr_expect_not(advises("optimize"));
}

Test(advice_build, leaves_open_how_a_function_too_small_to_tell_was_built)
{
	compile_kernel("clang -O0", "int kernel(int a) { return a; }");
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const Function *code = ((const FunctionView *)view->functions->pdata[0])->code;
	Build unknown = build_parse(code->producer);
	Build optimized = build_parse("GNU C17 12.2.0 -O2");

	cr_expect_not(unoptimized_is(code, &unknown));
	cr_expect(unoptimized_may_be(code, &unknown));
	cr_expect_not(unoptimized_may_be(code, &optimized));
}

static double remaining_part(const char *name)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, name, NULL);
	const Function *code = ((const FunctionView *)view->functions->pdata[0])->code;

	return unoptimized_remaining_part(code, &(Build){ 0 }, function_block(code, 0));
}

Test(advice_build, expects_a_small_unoptimized_function_to_be_inlined)
{
	compile_kernel("gcc -O0",
		       "int least(int *a, int *b) { if (*a < *b) return *a; return *b; }\n"
		       "int looped(int *a, int *b) { if (*a < *b) while (*a) a++; return *b; }\n");
	cr_expect_lt(remaining_part("least"), 0.15);
	cr_expect_gt(remaining_part("looped"), 2 * remaining_part("least"));
}

Test(advice_build, reads_the_options_that_a_compiler_records)
{
	Build plain = build_parse("GNU C17 12.2.0 -mtune=generic -march=x86-64 -g");
	Build tuned = build_parse("GNU Fortran2008 12.2.0 -march=znver3 -g -O1 -O3 -ffast-math");
	Build clang = build_parse("Debian clang version 14.0.6");

	cr_expect(plain.has_options && plain.is_below_o2 && !plain.targets_cpu);
	cr_expect_str_eq(plain.level, "-O0");
	cr_expect(tuned.is_fortran && tuned.vectorizes && tuned.targets_cpu && tuned.reassociates);
	cr_expect_not(tuned.is_below_o2);
	cr_expect(clang.compiler == COMPILER_CLANG && !clang.has_options && !clang.is_below_o2);
	cr_expect_not(build_parse("GNU C17 12.2.0").has_options);
	cr_expect_eq(build_parse("GNU AS 2.40").compiler, COMPILER_ASSEMBLER);
}
