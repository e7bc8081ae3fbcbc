/* The diagnosis of loops that run few iterations at a time. */
#include <criterion/criterion.h>

#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

TestSuite(advice_runs, .init = kernel_set_up, .fini = scratch_leave);

static void compile_rows(const char *start, const char *length)
{
	g_autofree char *source = g_strdup_printf(
		"void kernel(double *restrict y, double *a, int *at, long n, long m) {\n"
		"  double sum = 0;\n"
		"  for (long i = 0; i < n; i++, at += m) { %s\n"
		"    for (long j = 0; j < %s; j++)\n"
		"      sum += a[at[j]];\n"
		"    y[i] = sum; } }\n",
		start, length);

	compile_kernel("gcc -O2 -fno-tree-vectorize -fno-ivopts", source);
}

/* An add takes 3 cycles and the rest 1. Of runs of 20 iterations, about 3 are under way. */
Test(advice_runs, takes_no_chain_for_a_bound_where_short_runs_overlap)
{
	compile_rows("sum = 0;", "m");
	expect_in_runs(1, 20, LIMIT_OVERLAP, "");
	expect_in_runs(0.5, 20, LIMIT_OVERLAP, "");
	expect_in_runs(0, 20, LIMIT_OVERLAP, "");
	expect_in_runs(0.2, 20, LIMIT_MODEL_WRONG, "");
	expect_in_runs(1, 2000, LIMIT_RECURRENCE, "reduction");
	expect_in_runs(0.5, 2000, LIMIT_MODEL_WRONG, "");
}

Test(advice_runs, gives_the_bound_that_is_left_by_an_overlap)
{
	compile_rows("sum = 0;", "m");
	g_autoptr(Diagnosis) endless = diagnose_in_runs(0, 0);
	g_autoptr(Diagnosis) brief = diagnose_in_runs(0, 10);

	cr_expect_eq(endless->bound, 3);
	cr_expect_lt(brief->bound, 1.5);
}

Test(advice_runs, keeps_the_bound_of_a_chain_that_goes_on_through_the_runs)
{
	compile_rows("sum *= 0.5;", "m");
	expect_in_runs(1, 20, LIMIT_RECURRENCE, "reduction");
}

static void expect_unrolling(const char *length, const char *part)
{
	compile_rows("sum = 0;", length);
	g_autoptr(Diagnosis) diagnosis = diagnose_in_runs(1, 7);

	cr_assert_eq(diagnosis->advice->len, 1, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text,
		    "The loop at k.c:4 runs only 7");
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, part);
}

Test(advice_runs, tells_a_constant_trip_count_from_one_that_is_set_at_run_time)
{
	expect_unrolling("7", "gcc keeps such a loop at -O2. Build with -O3");
	expect_unrolling("m", "make it a constant");
}
