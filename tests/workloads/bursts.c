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

/* The budget is large, since bursts and walks are dearer on a busy machine and under sanitizers. */
#define RECORD "perfd record --event cpu-clock --budget 24%% "
#define SHAPES "\"$BUILD/workloads/shapes-gcc-O2\""
#define LONGEST_RUN_S 54

/* Runs a job for so long, and returns the true figures of its hottest loop. */
typedef json_t *Trial(const char *variant, guint seconds);

static json_t *take_first_loop(json_t *figures)
{
	g_autoptr(json_t) owned = figures;

	return json_incref(json_array_get(json_object_get(owned, "loops"), 0));
}

static json_t *report_hottest_loop(void)
{
	return take_first_loop(shell_json("perfd report --json"));
}

static json_t *record_shape(const char *shape, guint seconds)
{
	return take_first_loop(shell_json(RECORD "-- " SHAPES " %us %s", seconds, shape));
}

/* NULL if the figure is known well, and right within twice its error. */
static char *describe_miss(const json_t *loop, const json_t *truth, const char *name)
{
	const json_t *measure = json_object_get(loop, name);

	if (!json_is_object(measure))
		return g_strdup_printf("the %s are unknown", name);

	double error = report_number(measure, "error");
	double off = report_number(truth, name) / report_number(measure, "value") - 1;
	return error < 0.25 && fabs(off) < MAX(2 * error, 0.03)
		       ? NULL
		       : g_strdup_printf("the %s are off by %g, with an error of %g", name, off,
					 error);
}

/*
 * A short run may have only a few bursts, on a busy machine or where an interrupt is dear. Its
 * figure is then wide, and once in some hundred runs off by more than twice its error. So a miss is
 * tried again for three times as long. A real bias misses each time, and by more errors.
 * Returns the true figures of the last run.
 */
static json_t *record_until_right(Trial *trial, const char *variant, const char *name)
{
	g_autofree char *miss = NULL;

	for (guint seconds = 2; seconds <= LONGEST_RUN_S; seconds *= 3) {
		g_autoptr(json_t) truth = trial(variant, seconds);
		g_autoptr(json_t) loop = report_hottest_loop();

		g_free(miss);
		miss = describe_miss(loop, truth, name) ?: describe_miss(loop, truth, "iterations");
		if (!miss)
			return g_steal_pointer(&truth);
	}
	cr_assert_fail("%s", miss);
	return NULL;
}

static void expect_iterations(Trial *trial, const char *variant)
{
	json_decref(record_until_right(trial, variant, "iterations"));
}

static void expect_counts(const char *shape)
{
	g_autoptr(json_t) truth = record_until_right(record_shape, shape, "trips");
	g_autoptr(json_t) loop = report_hottest_loop();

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

Test(bursts, a_long_list_is_counted_by_its_links)
{
	expect_iterations(record_shape, "long-list");
}

Test(bursts, a_decoder_is_counted_by_the_pace_of_its_cursor)
{
	expect_iterations(record_shape, "decode");
}

Test(bursts, ragged_rows_are_counted)
{
	expect_counts("ragged");
}

static json_t *pack_iterations(char *printed)
{
	g_autofree char *owned = printed;

	return json_pack("{sf}", "iterations", g_ascii_strtod(owned, NULL));
}

static json_t *record_reached(const char *way, guint seconds)
{
	return pack_iterations(shell_output(RECORD "-- ./reached %s %u", way, seconds));
}

static void expect_reached(const char *way)
{
	shell("gcc -O2 -fno-ipa-cp -fno-ipa-sra -fno-ipa-pure-const -o reached "
	      "\"$ROOT/tests/programs/reached.c\"");
	expect_iterations(record_reached, way);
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
	g_autoptr(json_t) truth =
		take_first_loop(shell_json(RECORD "--no-breakpoints -- " SHAPES " 1s list"));
	g_autoptr(json_t) loop = report_hottest_loop();

	cr_expect_eq(report_number(loop, "line"), report_number(truth, "line"));
	cr_expect(json_is_null(json_object_get(loop, "iterations")));
}

static json_t *record_by_echoes(const char *program, guint seconds)
{
	return pack_iterations(shell_output(
		"perfd record --event cpu-clock --frequency 900 --no-breakpoints -- %s %u", program,
		seconds));
}

Test(bursts, without_them_echoes_time_runs_far_shorter_than_the_gap_between_samples)
{
	if (geteuid() != 0)
		cr_skip_test("sampling with BPF needs root");
	shell("gcc -O2 -o brief \"$ROOT/tests/programs/brief.c\"");
	expect_iterations(record_by_echoes, "./brief");
}
