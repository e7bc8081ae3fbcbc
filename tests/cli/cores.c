/* A hybrid CPU's two kinds of core, and a PMU that others hold, in a profile with known figures. */
#include <criterion/criterion.h>

#include "tests/support/example.h"
#include "tests/support/puppet.h"

/* On an Alder Lake, thread 100 runs for 0.85 s at 4 GHz with an IPC of 2. Thread 101 runs the same
 * code for half as long at 2 GHz, with an IPC of 1. */
static void prepare(void)
{
	scratch_enter();
	example_write("p", NULL);
	example_alter(
		"p",
		"UPDATE session SET event = 1, clock_hz = 4e9, efficiency_clock_hz = 2e9, "
		"cpu_vendor = 'GenuineIntel', cpu_family = 6, cpu_model = 151;"
		"DELETE FROM samples WHERE thread = 1;"
		"UPDATE samples SET event = 1, weight = 4 * weight;"
		"INSERT INTO samples SELECT 1, 1, 1, site, 0, count / 4, weight / 4 "
		"FROM samples;"
		"INSERT INTO samples SELECT 2, on_efficiency_core, thread, site, 0, 10 * count, "
		"weight * (2 - on_efficiency_core) FROM samples");
}

TestSuite(cores, .init = prepare, .fini = scratch_leave);

static const json_t *of_hottest_loop(const json_t *report, const char *measure)
{
	return json_object_get(json_array_get(json_object_get(report, "loops"), 0), measure);
}

static double value_of(const json_t *report, const char *measure)
{
	return report_number(of_hottest_loop(report, measure), "value");
}

static const char *uarch_of(const json_t *report)
{
	return json_string_value(json_object_get(report, "uarch"));
}

Test(cores, each_kind_has_its_own_clock_cycles_and_model)
{
	g_autoptr(json_t) fast = shell_json("perfd report --json p --cores performance");
	g_autoptr(json_t) slow = shell_json("perfd report --json p --cores Efficiency");

	cr_expect_float_eq(report_number(fast, "cpu_seconds"), 0.85, 1e-6);
	cr_expect_float_eq(report_number(slow, "cpu_seconds"), 0.425, 1e-6);
	cr_expect_float_eq(value_of(fast, "ipc"), 2, 1e-6);
	cr_expect_float_eq(value_of(slow, "ipc"), 1, 1e-6);
	cr_expect_float_eq(value_of(fast, "cycles_per_iteration"), 2, 1e-3);
	cr_expect_float_eq(value_of(slow, "cycles_per_iteration"), 4, 1e-3);
	cr_expect_str_eq(uarch_of(fast), "alderlake");
	cr_expect_str_neq(uarch_of(slow), "alderlake");
	cr_expect(json_is_true(json_object_get(slow, "uarch_is_nearest")));
	shell("perfd report p --thread 101 | grep -q 'time on efficiency cores'");
	shell_expect_error(2, "performance or efficiency", "perfd report p --cores big");
}

Test(cores, together_they_add_time_and_iterations_but_not_cycles)
{
	g_autoptr(json_t) report = shell_json("perfd report --json p");

	cr_expect_float_eq(report_number(report, "cpu_seconds"), 1.275, 1e-6);
	cr_expect_float_eq(report_number(report_find(report, "threads", "name", "io"), "self"),
			   1.0 / 3, 1e-6);
	cr_expect_float_eq(value_of(report, "iterations") / (1.4e9 + 1.75e8), 1, 1e-3);
	cr_expect_float_eq(value_of(report, "cycles_per_iteration"), 2, 1e-3);
	cr_expect(json_is_null(of_hottest_loop(report, "ipc")));
	shell("COLUMNS=999 perfd report p | grep -q '33.3%% of the time is on efficiency cores'");
	shell("cp p q && perfd merge p q -o twice");
	shell("perfd report twice --cores efficiency | grep -q '^850 ms'");
}

Test(cores, a_rate_that_was_measured_on_both_kinds_counts_for_neither)
{
	example_alter("p", "DELETE FROM samples WHERE event = 2; INSERT INTO evidence VALUES "
			   "(0, 0, 2, 0, 2, 0, 2, 100, 7e8, 7e7, 4.9e15, 4.9e14, 4.9e13, 7e6)");

	g_autoptr(json_t) both = shell_json("perfd report --json p");
	g_autoptr(json_t) slow = shell_json("perfd report --json p --cores efficiency");
	cr_expect_float_eq(value_of(both, "iterations"), 3.5e8, 1e4);
	cr_expect(json_is_null(of_hottest_loop(both, "cycles_per_iteration")));
	cr_expect(json_is_null(of_hottest_loop(slow, "iterations")));
}

Test(cores, instructions_are_not_believed_if_their_counter_was_taken_away)
{
	example_alter("p", "UPDATE session SET starved_seconds = 1.0, throttles = 3");

	g_autoptr(json_t) report = shell_json("perfd report --json p");
	cr_expect(json_is_null(of_hottest_loop(report, "iterations")));
	shell("COLUMNS=999 perfd report p >said && grep -q 'held the PMU' said && "
	      "grep -q 'throttled the sampling 3 times' said");
}
