/* The advice on chains, divides, checks and branches, and on each workload. */
#include <criterion/criterion.h>

#include "cli/view/analysis.h"
#include "cli/view/binary.h"
#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

TestSuite(advice_arithmetic, .init = kernel_set_up, .fini = scratch_leave);

Test(advice_arithmetic, is_given_for_the_slow_workload_and_not_for_the_fixed_one)
{
	static const char *const kinds[] = { "alias",	 "checks",    "conversion", "fma",
					     "optimize", "precision", "reciprocal", "reduction",
					     "reorder",	 "spills",    "stride",	    "vectorize",
					     "wider",	 "mask",      "records",    "complex" };
	static const char *const uarchs[] = { "znver3", "sapphirerapids" };

	for (guint i = 0; i < G_N_ELEMENTS(kinds) * G_N_ELEMENTS(uarchs); i++) {
		const char *kind = kinds[i / 2];
		g_autofree char *slow_path =
			g_strdup_printf("$BUILD/workloads/advice/%s-slow", kind);
		g_autofree char *fixed_path =
			g_strdup_printf("$BUILD/workloads/advice/%s-fixed", kind);
		g_autoptr(json_t) slow = analyze_kernel(slow_path, uarchs[i % 2]);
		g_autoptr(json_t) fixed = analyze_kernel(fixed_path, uarchs[i % 2]);

		cr_expect(find_advice(slow, kind), "%s on %s", kind, uarchs[i % 2]);
		cr_expect_not(find_advice(fixed, kind), "%s on %s", kind, uarchs[i % 2]);
	}
}

Test(advice_arithmetic, takes_no_other_check_for_nan_for_that_of_a_complex_product)
{
	compile_kernel("gcc -O2", "void report(void);\n"
				  "void kernel(double *a, long n) {\n"
				  "  for (long i = 0; i < n; i++) {\n"
				  "    if (a[i] * a[i] - a[i] != a[i] * a[i] - a[i]) report();\n"
				  "    a[i] += 1; } }\n");
	cr_expect_not(advises("complex"));
}

/* Three adds and a multiply of 4 cycles each become one add and the multiply. */
Test(advice_arithmetic, names_the_line_and_gain_of_reordering_a_stencil)
{
	compile_kernel("gcc -O2",
		       "void kernel(double *restrict u, double *a, double *b, long n) {\n"
		       "  double last = u[0];\n"
		       "  for (long j = 1; j < n; j++)\n"
		       "    u[j] = last = (last + u[j + 1] + a[j] + b[j]) * 0.25;\n"
		       "}\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "skylake");

	expect_members(find_advice(analysis, "reorder"),
		       "{'gain': 2.0, 'line': 4, 'job_gain': null}");
	cr_expect_not(find_advice(analysis, "vectorize"));
}

Test(advice_arithmetic, leaves_true_recurrences_alone)
{
	static const char *const bodies[] = {
		"a[i] = a[i - 1] + b[i];",
		"a[i] = b[i] / (4 - a[i - 1]);",
		"a[i] = s += b[i];",
		"{ double y = b[i] - c, t = s + y; c = (t - s) - y; s = t; }",
	};
	static const char *const compilers[] = { "gcc -O2", "clang -O2" };

	for (guint i = 0; i < G_N_ELEMENTS(bodies) * G_N_ELEMENTS(compilers); i++) {
		g_autofree char *source = g_strdup_printf(
			"double kernel(double *a, double *b, long n) { double s = 0, "
			"c = 0; for (long i = 1; i < n; i++) %s return s + c; }",
			bodies[i / 2]);

		compile_kernel(compilers[i % 2], source);
		cr_expect_not(advises("vectorize") || advises("reduction") || advises("reorder"),
			      "%s: %s", compilers[i % 2], bodies[i / 2]);
	}
}

Test(advice_arithmetic, does_not_hoist_a_divisor_that_another_path_changes)
{
	compile_kernel("gcc -O2", "void kernel(double *a, double d, long n) {\n"
				  "  for (long i = 0; i < n; i++) {\n"
				  "    if (a[i] < 0) { d = -a[i]; continue; }\n"
				  "    a[i] = (a[i] * 3 + 1) * (a[i] + 2) / d; } }\n");
	cr_expect_not(advises("reciprocal"));
}

Test(advice_arithmetic, does_not_take_a_counter_for_a_fixed_divisor)
{
	compile_kernel("gcc -O2", "void kernel(double *a, long n) {\n"
				  "  for (long i = 1; i < n; i++) a[i] = 1.0 / i; }\n");
	cr_expect_not(advises("reciprocal"));
}

Test(advice_arithmetic, counts_the_integer_work_of_addresses)
{
	compile_kernel(
		"gcc -O2",
		"void kernel(double *a, unsigned m, unsigned s, int n) {\n"
		"  for (int i = 0; i < n; i++)\n"
		"    a[(i ^ i >> 3 ^ s) & m] = a[(i + s ^ i >> 2) & m] + a[(i | s) & m]; }\n");
	cr_expect(advises("indexing"));
}

Test(advice_arithmetic, leaves_a_check_of_the_data_alone)
{
	compile_kernel("gcc -O2",
		       "void kernel(char *a, long n) {\n"
		       "  for (long i = 0; i < n; i++) if (a[i] != 7) __builtin_abort(); }\n");
	cr_expect_not(advises("checks"));
}

/* Diagnoses k.so's loop as if an iteration took 12 cycles, all at the starts of its blocks. */
static Diagnosis *diagnose_as_mispredicted(void)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const LoopView *loop = g_ptr_array_index(view->loops, 0);
	const BodyView *body = view_loop_body(view, loop);
	const Function *code = loop->function->code;
	g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(InstructionShare));
	LoopFacts facts = { .function = code,
			    .path = body->paths[0].analysis,
			    .has_other_paths = true,
			    .samples = 1000,
			    .measured_cycles = 12 };

	for (; facts.path_count < body->path_count; facts.path_count++)
		facts.paths[facts.path_count] = body->paths[facts.path_count].analysis;
	for (guint i = 0; i < code->blocks->len; i++) {
		InstructionShare share = { function_block(code, i)->address, 0.25 };

		if (function_block(code, i)->loop == 0)
			g_array_append_val(shares, share);
	}
	facts.shares = (const InstructionShare *)shares->data;
	facts.share_count = shares->len;
	return diagnosis_create(view_model(view), &facts, DIAGNOSE_ADVICE);
}

/* A load, a compare and three more steps take 8 cycles or more. */
Test(advice_arithmetic, prices_the_chain_that_a_merge_has_without_its_branch)
{
	compile_kernel("gcc -O1 -fno-if-conversion -fno-if-conversion2",
		       "void kernel(int *a, int *b, int *out, int *end) {\n"
		       "  while (out < end) if (*a <= *b) *out++ = *a++; else *out++ = *b++; }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_as_mispredicted();

	cr_assert_eq(diagnosis->advice->len, 1, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, "as in a merge");
	cr_expect_leq(g_array_index(diagnosis->advice, Advice, 0).gain, 12.0 / 8);
}

Test(advice_arithmetic, offers_no_select_where_a_condition_guards_a_call)
{
	compile_kernel("gcc -O1", "void found(char *);\n"
				  "void kernel(char *at, char *end) {\n"
				  "  for (; at < end; at++) if (*at == 7) found(at); }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_as_mispredicted();

	cr_assert_eq(diagnosis->advice->len, 1, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, "cannot become a select");
	compile_kernel("gcc -O1",
		       "void next(char *);\n"
		       "void kernel(char *at, char *end) {\n"
		       "  for (; at < end; at++) { if (*at == 7) *at = 9; next(at); } }\n");
	g_autoptr(Diagnosis) joined = diagnose_as_mispredicted();

	cr_assert_eq(joined->advice->len, 1, "%s", joined->verdict);
	expect_text(g_array_index(joined->advice, Advice, 0).text, "Compute both sides");
}

static void compile_sums(const char *term)
{
	g_autofree char *source = g_strdup_printf(
		"void kernel(long *restrict out, long (*rows)[24], long n) { long sum[24] = { 0 "
		"};\n"
		"  for (long i = 0; i < n; i++) { long first = rows[i][0];\n"
		"    _Pragma(\"GCC unroll 24\")\n"
		"    for (int j = 0; j < 24; j++) sum[j] = (sum[j] ^ %s) + rows[i][j]; }\n"
		"  _Pragma(\"GCC unroll 24\") for (int j = 0; j < 24; j++) out[j] = sum[j]; }\n",
		term);

	compile_kernel("gcc -O2 -fno-tree-vectorize", source);
}

Test(advice_arithmetic, splits_a_loop_that_spills_only_if_its_parts_are_independent)
{
	compile_sums("first");
	cr_expect_not(advises("spills"));
	compile_sums("i");
	cr_expect(advises("spills"));
	g_autoptr(json_t) hidden = analyze_kernel("k.so", "znver5");

	cr_expect_not(find_advice(hidden, "spills"));
}

Test(advice_arithmetic, does_not_credit_inlining_with_the_time_of_another_call)
{
	compile_kernel("gcc -O2 -fvisibility=hidden",
		       "__attribute__((noipa)) long tiny(long x) { return x + 1; }\n"
		       "void kernel(long *a, long n) { while (n--) a[n] = tiny(a[n]); }\n");
	g_autoptr(Diagnosis) alone = diagnose_with_callee((LoopFacts){ 0 }, "tiny");
	g_autoptr(Diagnosis) beside =
		diagnose_with_callee((LoopFacts){ .costliest_call = { 1 } }, "tiny");

	cr_assert_eq(alone->advice->len, 1, "%s", alone->verdict);
	cr_expect_str_eq(g_array_index(alone->advice, Advice, 0).kind, "inline");
	cr_expect_eq(beside->advice->len, 0);
}
