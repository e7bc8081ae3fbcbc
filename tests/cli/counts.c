/* Counts as the commands show them, from a profile with known evidence and from a real run. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "tests/support/example.h"
#include "tests/support/shell.h"

TestSuite(shown_counts, .init = scratch_enter, .fini = scratch_leave);

static double member_of_hottest(const json_t *document, const char *list, const char *measure,
				const char *member)
{
	const json_t *hottest = json_array_get(json_object_get(document, list), 0);

	return json_number_value(json_object_get(json_object_get(hottest, measure), member));
}

/* The inner loop has 0.7 s, at 2 GHz. */
static void write_example(void)
{
	example_write("heat.perfd", NULL);
	example_alter("heat.perfd", "UPDATE session SET clock_hz = 2e9, precise = 1");
}

static void write_example_with_rate(double iterations_per_ns)
{
	double y = 7e6 * iterations_per_ns;
	g_autofree char *sql = g_strdup_printf("INSERT INTO evidence VALUES (0, 0, 2, 0, 2, 0, 2, "
					       "100, 7e8, %e, 4.9e15, %e, %e, %e)",
					       100 * y, 7e8 * y, 100 * y * y, 100 * y * y / 7e6);

	write_example();
	example_alter("heat.perfd", sql);
}

Test(shown_counts, a_rate_gives_iterations_cycles_and_flop)
{
	write_example_with_rate(0.1);

	g_autoptr(json_t) report = shell_json("perfd report --json --uarch znver3 -i heat.perfd");
	cr_expect_float_eq(member_of_hottest(report, "loops", "iterations", "value"), 7e7, 1e3);
	cr_expect_float_eq(member_of_hottest(report, "loops", "cycles_per_iteration", "value"), 20,
			   1e-3);
	cr_expect_float_eq(member_of_hottest(report, "loops", "gflop_per_second", "value"), 0.2,
			   1e-5);
	shell("perfd loop 1 --uarch znver3 -i heat.perfd >page && grep -q 'Cycles/iter  *20.0' "
	      "page && "
	      "! grep -q 'faster than its bound' page");
}

Test(shown_counts, a_loop_that_beats_its_bound_blames_the_model)
{
	write_example_with_rate(20);
	shell("perfd loop 1 --uarch znver3 -i heat.perfd | grep -q 'faster than its bound'");
}

Test(shown_counts, instruction_samples_give_ipc_at_every_level)
{
	write_example();
	example_alter("heat.perfd", "INSERT INTO samples SELECT 2, 0, thread, site, caller, count, "
				    "3 * weight FROM samples");

	g_autoptr(json_t) report = shell_json("perfd report --json -i heat.perfd");
	g_autoptr(json_t) blocks = shell_json("perfd blocks --json -i heat.perfd");
	cr_expect_float_eq(member_of_hottest(report, "loops", "ipc", "value"), 1.5, 1e-6);
	cr_expect_float_eq(member_of_hottest(report, "functions", "ipc", "value"), 1.5, 1e-6);
	cr_expect_float_eq(member_of_hottest(report, "lines", "ipc", "value"), 1.5, 1e-6);
	cr_expect_float_eq(member_of_hottest(blocks, "blocks", "ipc", "value"), 1.5, 1e-6);
}

Test(shown_counts, a_short_loop_in_a_callee_is_counted_by_its_callers_registers)
{
#ifndef __x86_64__
	cr_skip_test("needs x86-64");
#endif
	if (geteuid() != 0)
		cr_skip_test("needs root");

	g_autoptr(json_t) truth =
		shell_json("perfd record --event cpu-clock --frequency 2000 -o run.perfd "
			   "-- \"$BUILD/workloads/shapes-gcc-O2\" 1s callee");
	g_autoptr(json_t) report = shell_json("perfd report --json -i run.perfd");
	double iterations = json_number_value(
		json_object_get(json_array_get(json_object_get(truth, "loops"), 0), "iterations"));

	cr_expect_float_eq(member_of_hottest(report, "loops", "iterations", "value") / iterations,
			   1, 0.1);
	cr_expect_float_eq(member_of_hottest(report, "loops", "trips", "value"), 100, 1e-6);
}
