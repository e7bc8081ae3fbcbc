/* Loops that only breakpoints can count, against the workload's own answer. */
#include <criterion/criterion.h>
#include <math.h>

#include "daemon/events/breakpoints.h"
#include "tests/support/puppet.h"

static void prepare(void)
{
	scratch_enter();
	if (breakpoints_measure_hit_ns() == 0)
		cr_skip_test("hardware breakpoints do not work here");
}

TestSuite(bursts, .init = prepare, .fini = scratch_leave);

/* Returns the shape's true figures. */
static json_t *record(const char *options, const char *amount, const char *shape)
{
	g_autoptr(json_t) truth = shell_json("perfd record --event cpu-clock --budget 8%% %s -- "
					     "\"$BUILD/workloads/shapes-gcc-O2\" %s %s",
					     options, amount, shape);

	return json_incref(json_array_get(json_object_get(truth, "loops"), 0));
}

static json_t *report_hottest_loop(void)
{
	g_autoptr(json_t) report = shell_json("perfd report --json");

	return json_incref(json_array_get(json_object_get(report, "loops"), 0));
}

/* Twice the stated error is four standard deviations. */
static void expect_measure(const json_t *loop, const json_t *truth, const char *name)
{
	const json_t *measure = json_object_get(loop, name);
	double off = report_number(truth, name) / report_number(measure, "value") - 1;

	cr_assert(json_is_object(measure), "the %s are unknown", name);
	cr_expect_lt(report_number(measure, "error"), 0.25);
	cr_expect_lt(fabs(off), MAX(2 * report_number(measure, "error"), 0.03), "%s: %g", name,
		     off);
}

static bool is_settled(const json_t *loop, const char *name)
{
	const json_t *measure = json_object_get(loop, name);

	return json_is_object(measure) && report_number(measure, "error") < 0.25;
}

/* A busy machine or a dear interrupt leaves fewer bursts for each second, so the run grows until
 * there have been enough. Whether the figure is right plays no part in that. */
static json_t *record_enough(const char *shape, const char *name)
{
	for (guint seconds = 2;; seconds *= 3) {
		g_autofree char *amount = g_strdup_printf("%us", seconds);
		g_autoptr(json_t) truth = record("", amount, shape);
		g_autoptr(json_t) loop = report_hottest_loop();

		if ((is_settled(loop, name) && is_settled(loop, "iterations")) || seconds > 10)
			return g_steal_pointer(&truth);
	}
}

static void expect_counts(const char *shape)
{
	g_autoptr(json_t) truth = record_enough(shape, "trips");
	g_autoptr(json_t) loop = report_hottest_loop();

	expect_measure(loop, truth, "trips");
	expect_measure(loop, truth, "iterations");
	cr_expect_str_eq(
		json_string_value(json_object_get(json_object_get(loop, "trips"), "source")),
		"breakpoints");
	cr_expect_float_eq(report_number(loop, "self"), report_number(truth, "share"), 0.1);
}

Test(bursts, a_scan_is_counted_by_its_pointer_at_entry_and_exit)
{
	expect_counts("sentinel");
}

Test(bursts, a_short_list_is_counted)
{
	expect_counts("list");
}

static void expect_iterations(const char *shape)
{
	g_autoptr(json_t) truth = record_enough(shape, "iterations");
	g_autoptr(json_t) loop = report_hottest_loop();

	expect_measure(loop, truth, "iterations");
}

Test(bursts, a_long_list_is_counted_by_its_links)
{
	expect_iterations("long-list");
}

Test(bursts, a_decoder_is_counted_by_the_pace_of_its_cursor)
{
	expect_iterations("decode");
}

Test(bursts, ragged_rows_are_counted)
{
	expect_counts("ragged");
}

static void expect_reached(const char *way)
{
	shell("gcc -O2 -fno-ipa-cp -fno-ipa-sra -fno-ipa-pure-const -o reached "
	      "\"$ROOT/tests/programs/reached.c\"");
	for (guint seconds = 2;; seconds *= 3) {
		g_autofree char *truth = shell_output(
			"perfd record --event cpu-clock --budget 8%% -- ./reached %s %u", way,
			seconds);
		g_autoptr(json_t) loop = report_hottest_loop();
		g_autoptr(json_t) wanted =
			json_pack("{sf}", "iterations", g_ascii_strtod(truth, NULL));

		if (is_settled(loop, "iterations") || seconds > 10) {
			expect_measure(loop, wanted, "iterations");
			return;
		}
	}
}

Test(bursts, a_loop_behind_a_pointer_with_two_targets_is_counted)
{
	expect_reached("pointer");
}

Test(bursts, a_loop_behind_a_tail_call_is_counted)
{
	expect_reached("tail");
}

Test(bursts, calls_of_some_microseconds_are_timed)
{
	expect_reached("alone");
}

Test(bursts, a_cursor_that_the_data_flow_cannot_follow_is_found_by_watching)
{
	expect_reached("hidden");
}

Test(bursts, without_them_a_linked_list_has_no_count)
{
	g_autoptr(json_t) truth = record("--no-breakpoints", "1s", "list");
	g_autoptr(json_t) loop = report_hottest_loop();

	cr_expect_eq(report_number(loop, "line"), report_number(truth, "line"));
	cr_expect(json_is_null(json_object_get(loop, "iterations")));
}

Test(bursts, without_them_echoes_time_runs_far_shorter_than_the_gap_between_samples)
{
	if (geteuid() != 0)
		cr_skip_test("sampling with BPF needs root");
	shell("gcc -O2 -o brief \"$ROOT/tests/programs/brief.c\"");

	g_autofree char *truth = shell_output(
		"perfd record --event cpu-clock --frequency 900 --no-breakpoints -- ./brief");
	g_autoptr(json_t) loop = report_hottest_loop();
	g_autoptr(json_t) wanted = json_pack("{sf}", "iterations", g_ascii_strtod(truth, NULL));

	expect_measure(loop, wanted, "iterations");
}
