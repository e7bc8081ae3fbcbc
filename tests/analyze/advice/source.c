/* How a loop and its advice are tied to the source. */
#include <criterion/criterion.h>

#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

TestSuite(advice_source, .init = kernel_set_up, .fini = scratch_leave);

Test(advice_source, names_the_user_s_line_for_a_loop_of_the_standard_library)
{
	compile_kernel("g++ -O2", "#include <numeric>\n"
				  "extern \"C\" double kernel(double *a, long n)\n"
				  "{ return std::accumulate(a, a + n, 0.0); }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");
	const json_t *advice = find_advice(analysis, "reduction");

	expect_members(advice, "{'line': 3}");
	expect_text(json_string_value(json_object_get(advice, "text")), "k.c:3 > stl_numeric.h:");
	expect_text(json_string_value(json_object_get(advice, "text")), "std::reduce");
}

Test(advice_source, names_the_function_in_whose_source_a_loop_stands)
{
	compile_kernel(
		"g++ -O2",
		"#include <numeric>\n"
		"static double total(double *a, long n)\n"
		"{ return std::accumulate(a, a + n, 0.0); }\n"
		"extern \"C\" double kernel(double *a, long n) { return total(a, n) / 2; }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");
	g_autofree char *text = shell_output("perfd analyze k.so --function kernel");

	expect_members(json_array_get(json_object_get(analysis, "loops"), 0),
		       "{'function': 'kernel', 'source_function': 'total'}");
	expect_text(text, "Loop 1 in total");
	expect_text(text, "Inlined into kernel");
}

Test(advice_source, leaves_lines_that_lie_far_off_out_of_a_loop)
{
	compile_kernel("gcc -O1", "void kernel(volatile int *a, long n) {\n"
				  "  for (long i = 0; i < n; i++) {\n"
				  "    a[0] = 1;\n"
				  "#line 900\n"
				  "    a[1] = 2; } }\n");
	shell("rm k.c");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");

	expect_members(json_array_get(json_object_get(analysis, "loops"), 0),
		       "{'first_line': 2, 'last_line': 3}");
}

Test(advice_source, does_not_take_two_loads_of_a_comparison_for_two_iterations)
{
	compile_kernel("gcc -O2", "char *kernel(char *a, char *b, char *end) {\n"
				  "  do {} while (*++a == *++b &&\n"
				  "    *++a == *++b && *++a == *++b &&\n"
				  "    *++a == *++b && a < end);\n"
				  "  return a; }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");

	expect_members(
		json_object_get(json_array_get(json_object_get(analysis, "loops"), 0), "version"),
		"{'source_iterations': 1}");
}

Test(advice_source, names_a_callee_that_is_a_method_of_a_template)
{
	compile_kernel(
		"g++ -O1 -fvisibility=hidden",
		"template <class T> struct Parser { volatile T n;\n"
		"  __attribute__((noinline)) void scan() { n = 1; } };\n"
		"extern \"C\" void kernel(Parser<char> *p, long n) { while (n--) p->scan(); }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");
	const json_t *loop = json_array_get(json_object_get(analysis, "loops"), 0);

	expect_text(json_string_value(json_object_get(loop, "verdict")),
		    "calls Parser::scan at k.c:3");
}

Test(advice_source, says_how_to_see_the_source_of_rust_s_library)
{
	compile_kernel("gcc -O1", "#line 1 \"/rustc/0abc/library/core/src/ptr/mod.rs\"\n"
				  "void kernel(volatile int *a, long n) { while (n--) *a = 1; }\n");
	g_autofree char *text = shell_output("COLUMNS=300 perfd analyze k.so --function kernel");

	expect_text(text, "--source-map /rustc/0abc=$(rustc --print sysroot)/lib/rustlib/src/rust");
}
