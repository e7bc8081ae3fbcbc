/* A loop that tests at its top runs its header once more than its source's iterations. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

TestSuite(last_pass, .init = kernel_set_up, .fini = scratch_leave);

static json_t *profile(const char *level, const char *options, int repeats)
{
	shell("gcc %s -g -o rows \"$ROOT/tests/programs/short_rows.c\" && rm -f p && "
	      "perfd record %s -o p -- ./rows %d",
	      level, options, repeats);
	return shell_json("perfd report p --json --uarch znver3");
}

static double value_of_hottest(const json_t *report, const char *measure)
{
	const json_t *loop = json_array_get(json_object_get(report, "loops"), 0);

	return report_number(json_object_get(loop, measure), "value");
}

Test(last_pass, is_no_iteration_of_the_source)
{
	g_autoptr(json_t) report = profile("-O0", "--exact", 100);
	g_autofree char *page = shell_output("COLUMNS=200 perfd loop 1 -i p --uarch znver3");

	cr_expect_eq(value_of_hottest(report, "iterations"), 400000);
	cr_expect_eq(value_of_hottest(report, "source_iterations"), 300000);
	cr_expect_eq(value_of_hottest(report, "source_trips"), 3);
	expect_text(page, "; 3 in source iterations");
}

Test(last_pass, is_not_taken_off_a_loop_that_tests_at_its_end)
{
	g_autoptr(json_t) report = profile("-O1", "--exact", 100);

	cr_expect_eq(value_of_hottest(report, "iterations"), 300000);
	cr_expect_eq(value_of_hottest(report, "source_iterations"), 300000);
}

Test(last_pass, adds_no_flop)
{
	if (geteuid() != 0)
		cr_skip_test("needs root");
	g_autoptr(json_t) report = profile("-O0", "--event cpu-clock --frequency 2000", 150000);
	const json_t *loop = json_array_get(json_object_get(report, "loops"), 0);
	double seconds = report_number(loop, "self") * report_number(report, "cpu_seconds");
	double flop = 1e9 * value_of_hottest(report, "gflop_per_second") * seconds;

	cr_expect_float_eq(flop / value_of_hottest(report, "source_iterations"), 2, 0.01);
}
