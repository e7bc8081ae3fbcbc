/* Rates from made-up samples of two timers and their echo, in a loop that does one iteration a
 * nanosecond. */
#include "daemon/worker/counts/pairs.h"

#include <criterion/criterion.h>
#include <math.h>

#include "daemon/worker/counts/pauses.h"

#define USUAL_GAP_NS 1.25e6
#define SAMPLES 8000

static bool is_echo(guint sample)
{
	return sample % 5 == 0;
}

static Gap draw_gap(GRand *random, guint sample)
{
	double longest = is_echo(sample) ? g_rand_double_range(random, 0.02, 0.15) : 2;

	return (Gap){ g_rand_double(random) * longest * USUAL_GAP_NS, USUAL_GAP_NS,
		      .end_ns = (guint64)(sample * USUAL_GAP_NS) };
}

/* Runs follow one another at once, and nothing but the counter tells them apart. Returns the rate
 * over the true one, for which the samples' cost is part of the time; 0 if it is unknown. */
static double simulate(gint64 trips, double cost_ns, double *error)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)trips);
	Pairs pairs = { 0 };
	Stretch stretch = { 0 };
	PairRate rate;
	gint64 position = 0;

	for (guint i = 0; i < SAMPLES; i++) {
		Gap gap = draw_gap(random, i);
		double taken_ns = cost_ns * g_rand_double_range(random, 0.8, 1.2);
		gint64 next = (position + (gint64)MAX(gap.time - taken_ns, 0)) % trips;

		if (!is_echo(i))
			pairs_note_sample(&pairs, gap);
		pairs_add(&pairs, &stretch, gap, (double)(next - position));
		position = next;
	}
	if (!pairs_find_rate(&pairs, (SampleCost){ 1.1 * cost_ns / USUAL_GAP_NS, 0.006 }, &rate))
		return 0;
	*error = rate.error;
	return rate.sums.y / rate.sums.x / (1 - 1.25 * cost_ns / USUAL_GAP_NS);
}

Test(pairs, runs_shorter_than_the_usual_gap_are_timed_by_the_close_pairs)
{
	for (guint cost_us = 4; cost_us <= 20; cost_us += 8) {
		double error = 0;

		cr_expect_float_eq(simulate(600000, cost_us * 1e3, &error), 1, 0.005);
		cr_expect_lt(error, 0.03);
	}
}

Test(pairs, no_length_of_run_gives_a_wrong_rate)
{
	guint known_count = 0;

	for (gint64 trips = 5000; trips < 50000000; trips += trips / 9) {
		double error = 0;
		double rate = simulate(trips, 10e3, &error);

		known_count += rate > 0;
		cr_expect(rate == 0 || fabs(rate - 1) <= error, "%" G_GINT64_FORMAT " trips: %g",
			  trips, rate);
		cr_expect(rate > 0 || trips < 75000, "%" G_GINT64_FORMAT " trips", trips);
	}
	cr_expect_gt(known_count, 60);
}

/* A new run is told by its registers, or by a sleep. Returns the rate over the true one. */
static double simulate_changing_speed(double trips, bool sleeps, guint32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	Pairs pairs = { 0 };
	Stretch stretch = { 0 };
	PairRate rate;
	double done = 0;
	double time = 0;

	for (guint i = 0; i < SAMPLES; i++) {
		Gap gap = draw_gap(random, i);
		double step = gap.time * g_rand_double_range(random, 0.55, 1.45);

		if (!is_echo(i))
			pairs_note_sample(&pairs, gap);
		if (fmod(done, trips) + step < trips)
			pairs_add(&pairs, &stretch, gap, step);
		else
			pairs_end_run(&pairs, &stretch,
				      sleeps ? (Gap){ .usual_time = USUAL_GAP_NS } : gap);
		done += step;
		time += gap.time;
	}
	cr_assert(pairs_find_rate(&pairs, (SampleCost){ 0, 0.0001 }, &rate));
	return rate.sums.y / rate.sums.x / (done / time);
}

static void expect_no_bias_from_changing_speed(bool sleeps)
{
	for (guint trips = 100000; trips < 20000000; trips *= 2) {
		double mean = 0;

		for (guint32 seed = 0; seed < 10; seed++)
			mean += simulate_changing_speed(trips, sleeps, seed) / 10;
		cr_expect_float_eq(mean, 1, sleeps ? 0.02 : 0.012, "%u trips: %g", trips, mean);
	}
}

Test(pairs, their_rate_allows_for_slow_gaps_staying_in_a_run_more_often)
{
	expect_no_bias_from_changing_speed(false);
}

Test(pairs, it_does_so_where_the_thread_sleeps_between_runs)
{
	expect_no_bias_from_changing_speed(true);
}

/* Each half second has a speed of its own, and its own number of close pairs. */
Test(pairs, close_pairs_that_come_together_count_as_one_look_at_a_drifting_speed)
{
	guint contained_count = 0;

	for (guint seed = 0; seed < 100; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		Pairs pairs = { 0 };
		Stretch stretch = { 0 };
		PairRate rate;
		double true_rate = 0;

		for (guint half = 0; half < 20; half++) {
			double speed = g_rand_double_range(random, 0.7, 1.3);
			bool has_close_echoes = g_rand_boolean(random);

			true_rate += speed / 20;
			for (guint i = half * SAMPLES / 20; i < (half + 1) * SAMPLES / 20; i++) {
				Gap gap = draw_gap(random, i);

				if (!is_echo(i))
					pairs_note_sample(&pairs, gap);
				if (gap.time > USUAL_GAP_NS / 6)
					pairs_end_run(&pairs, &stretch, gap);
				else if (!is_echo(i) || has_close_echoes)
					pairs_add(&pairs, &stretch, gap, gap.time * speed);
			}
		}
		cr_assert(pairs_find_rate(&pairs, (SampleCost){ 0, 0.0001 }, &rate));
		contained_count += fabs(rate.sums.y / rate.sums.x / true_rate - 1) <= rate.error;
	}
	cr_expect_geq(contained_count, 90);
}

/* For a fifth of the time, runs last a microsecond and have a rate of their own. */
Test(pairs, long_runs_do_not_speak_for_runs_that_no_pair_can_time)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Pairs pairs = { 0 };
	Stretch stretch = { 0 };
	PairRate rate;

	for (guint i = 0; i < SAMPLES; i++) {
		Gap gap = draw_gap(random, i);
		bool is_short = i / 100 % 5 == 0;

		if (!is_echo(i))
			pairs_note_sample(&pairs, gap);
		if (is_short)
			pairs_end_run(&pairs, &stretch, gap);
		else
			pairs_add(&pairs, &stretch, gap, gap.time);
		pairs_note_turn(&pairs, gap, is_short && g_rand_boolean(random));
	}
	cr_assert(pairs_find_rate(&pairs, (SampleCost){ 0.01, 0.006 }, &rate));
	cr_expect_gt(evidence_error(&rate.sums), 0.15);
}

/* As in OpenBLAS's dgemm. Half of the time is in runs too short for pairs, whose iterations hold
 * half as much work as those of the others. */
Test(pairs, their_rate_is_scaled_to_the_inner_work_of_all_samples)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Pairs pairs = { 0 };
	Stretch stretch = { 0 };
	PairRate rate;

	for (guint i = 0; i < SAMPLES; i++) {
		bool is_short = i / 100 % 2 == 0;
		Gap gap = { g_rand_double(random) * 2 * USUAL_GAP_NS, USUAL_GAP_NS,
			    .lightness = 1 + is_short };

		pairs_note_sample(&pairs, gap);
		if (is_short)
			pairs_end_run(&pairs, &stretch, gap);
		else
			pairs_add(&pairs, &stretch, gap, gap.time);
	}
	cr_assert(pairs_find_rate(&pairs, (SampleCost){ 0, 0.001 }, &rate));
	cr_expect_float_eq(rate.sums.y / rate.sums.x, 1.5, 0.01);
}

#define ROWS 40

/* The row of a run that is under way at this part of its time. */
static guint find_row(const double *works, double place)
{
	double total = 0;
	guint row = 0;

	for (guint i = 0; i < ROWS; i++)
		total += works[i];
	for (double left = place * total; row + 1 < ROWS && left >= works[row]; row++)
		left -= works[row];
	return row;
}

/* Each iteration takes as long as its work. Returns the rate over the true one. */
static double simulate_rows(const double *works, double run_ns, double *error)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Pairs pairs = { 0 };
	Stretch stretch = { 0 };
	PairRate rate;

	for (guint i = 0; i < SAMPLES; i++) {
		Gap gap = draw_gap(random, i);
		double from = g_rand_double(random);
		double to = from + gap.time / run_ns;
		guint first = find_row(works, from);
		guint last = find_row(works, fmod(to, 1));

		gap.first_lightness = 1 / works[first];
		gap.lightness = 1 / works[last];
		if (!is_echo(i))
			pairs_note_sample(&pairs, gap);
		if (to < 1)
			pairs_add(&pairs, &stretch, gap, last - first);
		else
			pairs_end_run(&pairs, &stretch, gap);
	}
	cr_assert(pairs_find_rate(&pairs, (SampleCost){ 0, 0.0001 }, &rate));
	*error = rate.error;
	return rate.sums.y / rate.sums.x * run_ns / ROWS;
}

Test(pairs, light_rows_at_the_ends_of_a_run_are_within_the_error)
{
	double works[3][ROWS];

	for (guint row = 0; row < ROWS; row++) {
		works[0][row] = 1 + row;
		works[1][row] = ROWS - row;
		works[2][row] = MIN(1 + row, ROWS - row);
	}
	for (guint shape = 0; shape < G_N_ELEMENTS(works); shape++) {
		for (guint run_us = 200; run_us < 20000; run_us *= 2) {
			double error = 0;
			double rate = simulate_rows(works[shape], run_us * 1e3, &error);

			cr_expect_leq(fabs(rate - 1), error, "shape %u, %u us: %g", shape, run_us,
				      rate);
			cr_expect_lt(error, 0.15, "shape %u, %u us: %g", shape, run_us, error);
		}
	}
}

static SampleCost watch_pauses(double cost_ns, double spinning)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Pauses pauses = { 0 };

	for (guint i = 0; i < SAMPLES; i++) {
		Gap gap = draw_gap(random, i);

		pauses_add(&pauses, gap,
			   gap.time < cost_ns * g_rand_double_range(random, 0.7, 1.3) ||
				   g_rand_double(random) < spinning);
	}
	return pauses_cost(&pauses);
}

Test(pairs, those_that_find_a_thread_still_show_what_a_sample_costs)
{
	for (guint cost_ns = 5000; cost_ns < 100000; cost_ns *= 2) {
		SampleCost cost = watch_pauses(cost_ns, 0.1);

		cr_expect_float_eq(cost.share, cost_ns / USUAL_GAP_NS, cost.error, "%u", cost_ns);
		cr_expect_lt(cost.error, cost.share / 4);
	}
	cr_expect(isinf(watch_pauses(5e3, 0.9).error));
}
