/* What is said to limit a loop, and how its measured cycles bear on that. */
#include <criterion/criterion.h>

#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

TestSuite(advice_verdicts, .init = kernel_set_up, .fini = scratch_leave);

Test(advice_verdicts, follows_the_gap_between_measurement_and_model)
{
	compile_kernel("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
				  "  for (long i = 0; i < n; i++) v = v * x + a[i];\n"
				  "  return v; }\n");
	expect_diagnosis(1, LIMIT_RECURRENCE, "fma");
	expect_diagnosis(3, LIMIT_MEMORY, "locality");
	expect_diagnosis(30, LIMIT_UNEXPLAINED, "");
	expect_diagnosis(0.5, LIMIT_MODEL_WRONG, "");
}

Test(advice_verdicts, gives_the_bound_and_the_samples_of_a_loop_with_no_count)
{
	compile_kernel("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
				  "  for (long i = 0; i < n; i++) { double e = a[i];\n"
				  "    v = (v * x + e) * x + e; }\n"
				  "  return v; }\n");
	expect_verdict(0, "waits on itself");
	expect_verdict(0, "The model gives 12.0 cycles");
	expect_verdict(0, "100% is on loads and stores (hottest at k.c:2)");
	expect_diagnosis(0, LIMIT_RECURRENCE, "fma");
	cr_expect_eq(first_advice(0).basis, GAIN_GUESSED);
	cr_expect_eq(first_advice(1).basis, GAIN_MODELLED);
}

Test(advice_verdicts, does_not_cut_a_large_gain_for_a_gap_that_is_noise)
{
	compile_kernel("gcc -O2 -falign-loops=64",
		       "void kernel(float *restrict a, float *b, long n) {\n"
		       "  for (long i = 0; i < n; i++) a[i] = (b[i] + 1) * (b[i] - 2); }\n");
	cr_expect_geq(first_advice(1).gain, 8);
	cr_expect_eq(first_advice(1.2).gain, first_advice(1).gain);
	cr_expect_lt(first_advice(1.8).gain, 3);
}

Test(advice_verdicts, says_that_a_tiny_loop_lies_across_two_lines)
{
	compile_kernel("gcc -O1", "void kernel(volatile int *a, long n) {\n"
				  "  asm volatile(\".p2align 6; .skip 60, 0x90\");\n"
				  "  do (void)*a; while (--n); }\n");
	expect_verdict(0, "across two cache lines");
}

Test(advice_verdicts, does_not_name_a_limit_that_explains_half_of_the_cycles)
{
	compile_kernel("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
				  "  for (long i = 0; i < n; i++) v = v * x + a[i];\n"
				  "  return v; }\n");
	expect_verdict(1.8, "takes 10.8 cycles an iteration, and the model explains only 6.0");
}

/* The model gives 6 cycles. */
Test(advice_verdicts, heeds_a_rough_count_only_if_its_low_end_leaves_a_wide_gap)
{
	compile_kernel("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
				  "  for (long i = 0; i < n; i++) v = v * x + a[i];\n"
				  "  return v; }\n");
	g_autoptr(Diagnosis) slow = diagnose_with((LoopFacts){ .least_cycles = 3 }, 0);
	g_autoptr(Diagnosis) open = diagnose_with((LoopFacts){ .least_cycles = 1.5 }, 0);

	cr_expect_eq(slow->limit, LIMIT_MEMORY);
	expect_text(slow->verdict, "at least 18.0 cycles; the model gives 6.0");
	cr_assert_eq(slow->advice->len, 1);
	cr_expect_eq(g_array_index(slow->advice, Advice, 0).basis, GAIN_GUESSED);
	cr_expect_eq(open->limit, LIMIT_RECURRENCE);
}

Test(advice_verdicts, doubts_the_model_first_where_looked_up_addresses_have_the_samples)
{
	compile_kernel("gcc -O2",
		       "double kernel(double *a, unsigned at, long n) { double sum = 0;\n"
		       "  while (n--) sum += a[(at += 40503) >> 8];\n"
		       "  return sum; }\n");
	g_autoptr(Diagnosis) uncounted = diagnose_as_run(0);
	g_autoptr(Diagnosis) counted = diagnose_as_run(1);

	cr_expect(g_str_has_prefix(uncounted->verdict, "may wait on memory"), "%s",
		  uncounted->verdict);
	cr_expect(g_str_has_prefix(counted->verdict, "waits on itself"), "%s", counted->verdict);
}

/* Zen 5 starts 8 micro-operations in a cycle, but only 6 of the 48 copies between vector registers.
 */
Test(advice_verdicts, does_not_blame_branches_for_the_width_of_the_vector_unit)
{
	compile_kernel(
		"gcc -O1",
		"void kernel(long n) {\n"
		"  do asm volatile(\".rept 48; movaps %xmm0, %xmm1; .endr\"); while (--n); }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver5");
	const json_t *loop = json_array_get(json_object_get(analysis, "loops"), 0);

	expect_text(json_string_value(json_object_get(loop, "verdict")),
		    "take 8.0 cycles to start");
}

Test(advice_verdicts, does_not_call_a_counter_a_result_to_wait_for)
{
	compile_kernel("gcc -O1", "char *kernel(char *at) {\n"
				  "  while (*++at != 7) {}\n"
				  "  return at; }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver5");
	const json_t *loop = json_array_get(json_object_get(analysis, "loops"), 0);

	expect_text(json_string_value(json_object_get(loop, "verdict")),
		    "only by its counter (k.c:2)");
}
