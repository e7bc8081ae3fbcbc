/* The timing of laps, on made-up hits. */
#include <criterion/criterion.h>
#include <math.h>

#include "daemon/worker/bursts/stopwatch.h"

#define HIT_NS 10000
#define WARM_UP_NS 150
#define RETURN_ADDR 0x3000
#define INTERRUPT_NS 30000
#define SLEEP_NS 50000

static const Course CALLS = { { 0x1000, RETURN_ADDR + 3, RETURN_ADDR },
			      COURSE_FINISH,
			      .is_shared = true,
			      .most_laps = COURSE_MOST_LAPS };
static const Course ITERATIONS = {
	{ 0x1000, 0x1003, 0x2000 }, COURSE_START, .is_loop = true, .most_laps = COURSE_MOST_LAPS
};

/* Each word is a hit of the start, the twin, the finish or the doorstep, or of the start from
 * another caller; and then the microseconds of work before it. After a `z`, the thread also slept.
 */
static Laps read_hits(const Course *course, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	g_autofree BurstReport *report = g_malloc0(
		sizeof(*report) + g_strv_length(words) * burst_hit_bytes(sizeof(guint64)));
	guint64 running_ns = 0;

	report->stack_bytes = sizeof(guint64);
	report->hit_cost_ns = HIT_NS;
	for (GStrv word = words; *word; word++) {
		BurstHit *hit = (BurstHit *)burst_report_hit(report, report->hit_count++);
		double work_us = g_ascii_strtod(*word + 1, NULL);

		running_ns += HIT_NS + (work_us > 0 ? (guint64)(work_us * 1e3) + WARM_UP_NS : 0);
		report->sleeps += g_str_has_suffix(*word, "z");
		hit->running_ns = running_ns;
		hit->time_ns = running_ns + report->sleeps * SLEEP_NS;
		hit->point = strchr("SO", **word) ? COURSE_START
						  : (**word == 'T' ? COURSE_TWIN : COURSE_FINISH);
		*(guint64 *)(hit + 1) = **word == 'O' ? 0x7000 : RETURN_ADDR;
	}
	return course_read(course, report);
}

static void expect_laps(const Laps *laps, guint count, const float *each_ns)
{
	cr_assert_eq(laps->rounds.count, count);
	for (guint i = 0; i < count; i++)
		cr_expect_float_eq(laps->rounds.executions[i], each_ns[i], 1);
}

Test(laps, the_twins_show_what_to_take_off_whatever_a_hit_cost_in_the_trial)
{
	Laps laps = read_hits(&CALLS, "F20 T0 S1 F2 T0 S1 F3 T0 S1");

	expect_laps(&laps, 2, (float[]){ 2000, 3000 });
	cr_expect_not(laps.began_in_long_lap);
}

Test(laps, the_time_after_a_bursts_first_hit_is_no_lap)
{
	Laps laps = read_hits(&CALLS, "S1 F5 T0 S1 F2 T0");

	expect_laps(&laps, 1, (float[]){ 2000 });
}

Test(laps, a_call_from_elsewhere_or_to_elsewhere_is_no_lap)
{
	Laps laps = read_hits(&CALLS, "O1 F9 T0 F7 T0 S1 F2 T0");

	expect_laps(&laps, 1, (float[]){ 2000 });
}

Test(laps, a_call_that_never_comes_back_is_lost_with_its_time)
{
	Laps laps = read_hits(&CALLS, "T0 S1 F2 T0 S1 S40 F2 T0");

	expect_laps(&laps, 2, (float[]){ 2000, 2000 });
	cr_expect_float_eq(laps.lost_ns, 40000 + WARM_UP_NS, 1);
}

Test(laps, a_sleep_is_in_doubt_only_within_a_lap)
{
	cr_expect_eq(read_hits(&CALLS, "T0 S1z F20 T0 S1z F20 T0").lost_ns, 0);
	cr_expect_geq(read_hits(&CALLS, "T0 S1 F20z T0 S1 F20z T0").lost_ns, 2 * 2 * HIT_NS);
}

Test(laps, an_iteration_that_leaves_its_loop_is_no_lap)
{
	Laps laps = read_hits(&ITERATIONS, "S5 T0 S2 T0 D500 S0 T0 S3 T0");

	expect_laps(&laps, 2, (float[]){ 2000, 3000 });
	cr_expect_eq(laps.left_count, 1);
}

Test(laps, an_interrupt_is_taken_out_of_short_laps_only)
{
	Laps quick = read_hits(&ITERATIONS, "S5 T0 S2 T0 S32 T0 S2 T0 S2 T0");
	Laps slow = read_hits(&ITERATIONS, "S5 T0 S200 T0 S230 T0 S200 T0 S200 T0");

	expect_laps(&quick, 3, (float[]){ 2000, 2000, 2000 });
	cr_expect_float_eq(quick.stragglers.excess_ns, INTERRUPT_NS, 1);
	cr_expect_eq(slow.rounds.count, 4);
}

Test(laps, a_burst_that_began_in_a_far_longer_lap_says_so)
{
	cr_expect(read_hits(&CALLS, "F900 T0 S1 F2 T0").began_in_long_lap);
	cr_expect_not(read_hits(&CALLS, "S900 F2 T0").began_in_long_lap);
}

/* The mean lap, from 40 bursts that take turns. */
static Measure find_mean_lap(const char *even, const char *odd, double work_variation)
{
	Stopwatch stopwatch = { .work_variation = work_variation };

	for (guint i = 0; i < 40; i++) {
		Laps laps = read_hits(&ITERATIONS, i % 2 ? odd : even);

		stopwatch_add(&stopwatch, &ITERATIONS, &laps);
	}

	EvidenceSums rate = stopwatch_find_rate(&stopwatch);
	stopwatch_clear(&stopwatch);
	return (Measure){ rate.x / rate.y, evidence_error(&rate), MEASURE_BREAKPOINTS };
}

#define STEADY "S5 T0 S4 T0 S4 T0 S4 T0 S4 T0"
#define LATE_LAP "S5 T0 S4 T0 S34 T0 S4 T0 S4 T0"
#define LATE_TWIN "S5 T0 S4 T30 S4 T0 S4 T0 S4 T0"

Test(laps, short_laps_keep_an_error_however_many_there_are)
{
	Measure lap = find_mean_lap(STEADY, STEADY, 0);

	cr_expect_float_eq(lap.value, 4000, 1);
	cr_expect(lap.error > 0.09 && lap.error < 0.11, "%g", lap.error);
}

Test(laps, stragglers_are_the_jobs_own_work_unless_the_twins_have_as_many)
{
	Measure own = find_mean_lap(STEADY, LATE_LAP, 0);

	cr_expect_float_eq(find_mean_lap(LATE_TWIN, LATE_LAP, 0).value, 4000, 1);
	cr_expect_lt(fabs(own.value / (4000 + INTERRUPT_NS / 8.0) - 1), 0.1, "%g", own.value);
}

Test(laps, even_laps_of_work_that_is_known_to_vary_are_not_believed)
{
	cr_expect_gt(find_mean_lap(STEADY, STEADY, 3).error, 0.4);
}

Test(laps, time_in_laps_too_long_to_be_seen_widens_the_error)
{
	cr_expect_gt(find_mean_lap(STEADY, "S900 T0 S4 T0 S4 T0", 0).error, 0.4);
}

static void time_caller(Stopwatch *stopwatch, guint64 address, const char *hits)
{
	Course course = CALLS;
	Laps laps = read_hits(&course, hits);

	course.major_caller.value = address;
	stopwatch_add(stopwatch, &course, &laps);
}

Test(laps, one_callers_laps_do_not_speak_for_a_caller_that_was_missed)
{
	const char *timed = "T0 S1 F20 T0 S1 F20 T0";
	Stopwatch stopwatch = { 0 };

	for (guint i = 0; i < 20; i++)
		time_caller(&stopwatch, 0x10, timed);
	cr_expect_gt(stopwatch_find_rate(&stopwatch).count, 0);

	time_caller(&stopwatch, 0x20, "O1");
	cr_expect_eq(stopwatch_find_rate(&stopwatch).count, 0);
	cr_expect_not(stopwatch_is_failing(&stopwatch));

	time_caller(&stopwatch, 0x20, "O1");
	cr_expect(stopwatch_is_failing(&stopwatch));

	time_caller(&stopwatch, 0x20, timed);
	cr_expect_gt(stopwatch_find_rate(&stopwatch).count, 0);
	stopwatch_clear(&stopwatch);
}
