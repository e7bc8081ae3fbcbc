/* The arithmetic of bursts, on made-up hits. */
#include <criterion/criterion.h>
#include <math.h>

#include "daemon/worker/bursts/gauge.h"

#define SEQUENCE 400
#define TRIALS 60

/* Each letter is a hit: of the outer block, of the inner one, or of the doorstep. */
static Rounds read_hits(const char *letters, guint inner_limit)
{
	static const char points[] = "OiD";
	g_autofree BurstReport *report =
		g_malloc0(sizeof(*report) + strlen(letters) * sizeof(BurstHit));
	BurstHit *hits = (BurstHit *)(report + 1);
	RoundsPlan plan = rounds_plan(0x1000, ROUNDS_MAX);

	rounds_plan_add_block(&plan, 0x2000, inner_limit);
	rounds_plan_add_doorstep(&plan, 0x3000);
	for (; *letters; letters++)
		hits[report->hit_count++].point = strchr(points, *letters) - points;
	return rounds_read(&plan, 0, report, NULL);
}

Test(rounds, only_whole_rounds_count)
{
	Rounds rounds = read_hits("iiiiiOiiOOiiiOi", 100);

	cr_assert_eq(rounds.count, 3);
	cr_expect_arr_eq(rounds.executions, ((float[]){ 2, 0, 3 }), 3 * sizeof(float));
}

Test(rounds, a_burst_that_began_outside_counts_only_if_it_saw_a_whole_run)
{
	cr_expect_eq(read_hits("DOiOiiOiiiO", 100).count, 0);
	cr_expect_eq(read_hits("DOiOiiDOiO", 100).count, 3);
	cr_expect_eq(read_hits("iOiOiiDOiO", 100).unbroken, 2);
}

Test(rounds, a_blocks_calls_are_those_that_return_to_it)
{
	/* A hit of the block, or else the callee's return address. */
	static const guint64 returns[] = { 0, 0x1010, 0x7000, 0, 0x1000, 0, 0x1005, 0x1010, 0 };
	g_autofree BurstReport *report = g_malloc0(
		sizeof(*report) + G_N_ELEMENTS(returns) * burst_hit_bytes(sizeof(guint64)));
	RoundsPlan plan = rounds_plan(0x1000, 10);

	rounds_plan_add_callee(&plan, 0x2000, 0x10);
	report->stack_bytes = plan.request.stack_bytes;
	for (guint i = 0; i < G_N_ELEMENTS(returns); i++) {
		BurstHit *hit = (BurstHit *)burst_report_hit(report, report->hit_count++);

		hit->point = returns[i] != 0;
		*(guint64 *)(hit + 1) = returns[i];
	}

	Rounds rounds = rounds_read(&plan, 0, report, NULL);
	cr_assert_eq(rounds.count, 3);
	cr_expect_arr_eq(rounds.executions, ((float[]){ 1, 0, 2 }), 3 * sizeof(float));
}

Test(rounds, a_round_that_outlasts_the_limit_is_not_left_out)
{
	Rounds late = read_hits("OiiOiiiiO", 6);
	Rounds first = read_hits("iiiiiiOO", 6);

	cr_assert_eq(late.count, 2);
	cr_expect_gt(late.executions[1], 4);
	cr_expect(first.is_cut && first.count == 1 && first.executions[0] == 6);
}

/* Bursts begin at a random time of a job whose rounds take as long as their trips and `own` more.
 */
static Measure simulate(const guint *trips, double own, guint rounds_each, guint bursts,
			GRand *random)
{
	g_autoptr(Ratio) ratio = ratio_create();
	double total = 0;

	for (guint i = 0; i < SEQUENCE; i++)
		total += trips[i] + own;
	for (guint burst = 0; burst < bursts; burst++) {
		Rounds rounds = { rounds_each, .unbroken = rounds_each };
		double time = g_rand_double(random) * total;
		guint at = 0;

		while (at + 1 < SEQUENCE && (time -= trips[at] + own) > 0)
			at++;
		for (guint i = 0; i < rounds_each; i++)
			rounds.executions[i] = (float)trips[(at + 1 + i) % SEQUENCE];
		ratio_add(ratio, &rounds, 1 - own * SEQUENCE / total);
	}
	return evidence_ratio(
		&(Evidence){ .key.source = MEASURE_BREAKPOINTS, .sums = ratio_per_round(ratio) });
}

static void expect_honesty(const guint *trips, double own, guint rounds_each, GRand *random)
{
	double truth = 0;
	double mean = 0;
	guint covered = 0;

	for (guint i = 0; i < SEQUENCE; i++)
		truth += (double)trips[i] / SEQUENCE;
	for (guint trial = 0; trial < TRIALS; trial++) {
		Measure measure = simulate(trips, own, rounds_each, 40, random);

		mean += measure.value / TRIALS;
		covered += fabs(measure.value - truth) <= measure.error * measure.value;
	}
	cr_expect_lt(fabs(mean / truth - 1), 0.04, "%g for %g", mean, truth);
	cr_expect_geq(covered, TRIALS * 0.85, "%u", covered);
}

Test(rounds, ragged_trips_come_out_right_from_bursts_of_two_rounds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	guint trips[SEQUENCE];

	for (guint i = 0; i < SEQUENCE; i++)
		trips[i] = g_rand_int_range(random, 1, 64);
	expect_honesty(trips, 3, 2, random);
}

/* Unweighted, they would be a third too high. */
Test(rounds, the_long_rows_of_a_triangle_are_not_favoured)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	guint trips[SEQUENCE];

	for (guint i = 0; i < SEQUENCE; i++)
		trips[i] = 1 + MIN(i, SEQUENCE - 1 - i);
	expect_honesty(trips, 20, 8, random);
}

Test(rounds, phases_of_long_and_short_rounds_get_their_due_weight)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	guint trips[SEQUENCE];

	for (guint i = 0; i < SEQUENCE; i++)
		trips[i] = g_rand_int_range(random, 8, 13) * (i < SEQUENCE / 4 ? 5 : 1);
	expect_honesty(trips, 4, 6, random);
}

/* As in a search that starts one place further on each time. Few bursts meet the short rounds. */
Test(rounds, errors_allow_for_short_rounds_that_keep_together)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	guint trips[SEQUENCE];
	double truth = 0;
	guint covered = 0;

	for (guint i = 0; i < SEQUENCE; i++) {
		trips[i] = 1 + (guint)(-64 * log((i + 0.5) / SEQUENCE));
		truth += (double)trips[i] / SEQUENCE;
	}
	for (guint trial = 0; trial < 5 * TRIALS; trial++) {
		Measure measure = simulate(trips, 1, 4, 12, random);

		covered += fabs(measure.value - truth) <= measure.error * measure.value;
	}
	cr_expect_geq(covered, 5 * TRIALS * 0.9, "%u", covered);
}

Test(rounds, equal_rounds_still_have_an_error_while_they_are_few)
{
	g_autoptr(Ratio) ratio = ratio_create();

	for (guint i = 0; i < 5; i++)
		ratio_add(ratio, &(Rounds){ 2, 2, .executions = { 7, 7 } }, 0.9);

	Evidence evidence = { .key.source = MEASURE_BREAKPOINTS, .sums = ratio_per_entry(ratio) };
	cr_expect_float_eq(evidence_ratio(&evidence).value, 7, 1e-9);
	cr_expect_float_eq(evidence_ratio(&evidence).error, 0.05, 1e-6);
	cr_expect_eq(evidence_spread(&evidence.sums), 0);
}

static double error_of_agreeing_bursts(guint count)
{
	g_autoptr(Ratio) ratio = ratio_create();

	for (guint i = 0; i < count; i++)
		ratio_add(ratio, &(Rounds){ 4, 4, .executions = { 5, 15, 15, 5 } }, 0);

	EvidenceSums sums = ratio_per_round(ratio);
	return evidence_error(&sums);
}

/* 36 rounds that vary by a half have a standard error of a twelfth. */
Test(rounds, a_few_bursts_that_agree_are_as_uncertain_as_their_rounds)
{
	cr_expect_float_eq(error_of_agreeing_bursts(9), Z_95 / 12, 0.002);
	cr_expect_lt(error_of_agreeing_bursts(900), Z_95 / 120 / 4);
}

Test(rounds, a_pace_is_read_until_the_run_ends)
{
	static const guint64 positions[] = { 3, 2, G_MAXUINT32, G_MAXUINT32, 900, 800 };
	g_autofree BurstReport *report = g_malloc0(sizeof(*report) + 6 * sizeof(BurstHit));
	BurstHit *hits = (BurstHit *)(report + 1);

	for (; report->hit_count < G_N_ELEMENTS(positions); report->hit_count++)
		hits[report->hit_count].registers[REGISTER_RCX] = positions[report->hit_count];
	hits[4].point = 1;

	Rounds paces =
		rounds_read_pace((Uneven){ -1, REGISTER_RCX, true,
					   .at_header = { FROM_REGISTER, REGISTER_RCX, 0, NULL } },
				 report);
	cr_assert_eq(paces.count, 3);
	cr_expect_arr_eq(paces.executions, ((float[]){ 1, 3, 0 }), 3 * sizeof(float));
}

static double error_with_blanks(guint blanks, double outside_share)
{
	g_autoptr(Ratio) ratio = ratio_create();

	for (guint i = 0; i < 10; i++)
		ratio_add(ratio, &(Rounds){ 2, 2, .executions = { 7, 7 } }, 0.9);
	for (guint i = 0; i < blanks; i++)
		ratio_add_blank(ratio, outside_share);

	EvidenceSums sums = ratio_per_round(ratio);
	return evidence_error(&sums);
}

Test(rounds, bursts_that_fall_in_endless_rounds_widen_the_error)
{
	cr_expect_gt(error_with_blanks(10, 0), 0.8);
	cr_expect_lt(error_with_blanks(1, 0), 0.03);
	cr_expect_lt(error_with_blanks(10, 0.5), 0.03);
}

Test(rounds, a_thread_that_lasts_does_not_speak_for_those_that_end_too_soon)
{
	g_autoptr(Ratio) ratio = ratio_create();

	for (guint i = 0; i < 10; i++) {
		ratio_add_loss(ratio);
		ratio_add(ratio, &(Rounds){ 2, 2, .executions = { 7, 7 } }, 0.9);
	}

	EvidenceSums sums = ratio_per_round(ratio);
	cr_expect_gt(evidence_error(&sums), 0.8);
}

/* The iterations in a nanosecond, by a scouted odometer that moves by 1 in each nanosecond of the
 * job, and by `pace` from hit to hit. */
static double find_scouted_rate(float pace)
{
	Gauge gauge = { .scouted_hit_ns = 9000 };
	PairRate speed = { { 10, 10, 10, 10, 10, 10, 10 }, .error = 0.01 };

	for (guint i = 0; i < 8; i++)
		gauge_add_paces(&gauge, &(Rounds){ 2, 2, .executions = { pace, pace } });

	EvidenceSums rate = gauge_find_paced_rate(&gauge, speed, 1);
	ratio_destroy(gauge.pace);
	return rate.count > 0 ? rate.y / rate.x : 0;
}

Test(rounds, a_clock_is_no_odometer)
{
	cr_expect_float_eq(find_scouted_rate(4), 0.25, 1e-9);
	cr_expect_eq(find_scouted_rate(9020), 0);
}

/* Bursts of rows that are 5 or 50 long, whose counter moves by `advance` for each iteration. It
 * moves 2 steps a nanosecond, and the outer loop runs `rows` times. Returns the rate that they
 * give. */
static double carry(double advance, double rows)
{
	Gauge gauge = { .ratio = ratio_create() };
	PairRate speed = { { 10, 10, 20, 10, 20, 40, 40 }, .error = 0.01 };
	PairRate outer_speed = { evidence_observe(1, rows), .error = 0.01 };

	for (guint i = 0; i < 8; i++) {
		Rounds rounds = { 2, 2, .executions = { 5, i % 2 ? 5 : 50 }, .carried_trips = 5,
				  .carried_advance = 5 * advance };

		ratio_add(gauge.ratio, &rounds, 0);
		gauge_add_carry(&gauge, &rounds);
	}

	EvidenceSums rate = gauge_find_carried_rate(&gauge, speed, outer_speed);
	ratio_destroy(gauge.ratio);
	return rate.count > 0 ? rate.y / rate.x : 0;
}

Test(rounds, a_carried_counter_gives_a_rate_unless_it_leaps_where_no_burst_saw)
{
	cr_expect_float_eq(carry(1, 0.15), 2, 1e-9);
	cr_expect_float_eq(carry(1.25, 0.15), 1.6, 1e-9);
	cr_expect_eq(carry(1, 0.001), 0);
}
