/* The estimator, on evidence whose answers are worked out by hand. */
#include <criterion/criterion.h>
#include <math.h>

#include "analyze/counts/errors.h"
#include "analyze/counts/estimate.h"
#include "analyze/counts/routes.h"
#include "tests/support/assembled.h"
#include "tests/support/shell.h"

TestSuite(counts, .init = scratch_enter, .fini = scratch_leave);

enum {
	ENTRY,
	HEAD,
	THEN,
	ELSE,
	LATCH,
	EXIT
};

#define DIAMOND_LOOP "nop; 0: test %eax, %eax; je 1f; nop; jmp 2f; 1: nop; 2: dec %ecx; jne 0b; ret"

static void observe(GArray *evidence, EvidenceKind kind, MeasureSource source, guint block,
		    guint per, double x, double y)
{
	Evidence row = { .key = { kind, source, { 0, block }, { 0, per } } };
	EvidenceSums once = evidence_observe(x, y);

	for (guint i = 0; i < (kind == EVIDENCE_TOTAL ? 1 : 100); i++)
		evidence_add(&row.sums, &once);
	g_array_append_val(evidence, row);
}

static Place place_of(const Function *code, guint block)
{
	return place_find(code, 0, function_block(code, block)->address);
}

static void expect_block(const Estimate *estimate, guint block, double value, MeasureSource source)
{
	Measure measure = estimate_executions(estimate, (BlockId){ 0, block });

	cr_expect_float_eq(measure.value, value, 1e-6 * value, "block %u has %g", block,
			   measure.value);
	cr_expect_eq(measure.source, source, "block %u is from %d", block, measure.source);
}

Test(counts, flow_determines_what_it_can_and_no_more)
{
	g_autoptr(Function) code = assembled_function(DIAMOND_LOOP);
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	Place head = place_of(code, HEAD);

	census_add_time(census, &head, 1, (Amount){ 1000, 1000 });
	observe(evidence, EVIDENCE_RATE, MEASURE_REGISTERS, HEAD, HEAD, 10, 80);

	g_autoptr(Estimate) by_rate = estimate_create(census, evidence);
	expect_block(by_rate, HEAD, 8000, MEASURE_REGISTERS);
	expect_block(by_rate, LATCH, 8000, MEASURE_FLOW);
	expect_block(by_rate, THEN, 0, MEASURE_UNKNOWN);
	cr_expect_not(measure_is_known(estimate_calls(by_rate, 0)));

	observe(evidence, EVIDENCE_RATIO, MEASURE_BREAKPOINTS, THEN, HEAD, 4, 3);
	observe(evidence, EVIDENCE_TRIPS, MEASURE_BREAKPOINTS, HEAD, HEAD, 1, 50);

	g_autoptr(Estimate) with_ratios = estimate_create(census, evidence);
	expect_block(with_ratios, THEN, 6000, MEASURE_BREAKPOINTS);
	expect_block(with_ratios, ELSE, 2000, MEASURE_FLOW);
	cr_expect_float_eq(estimate_calls(with_ratios, 0).value, 160, 1e-6);
}

Test(counts, the_pmus_samples_are_pooled_over_blocks_that_run_equally_often)
{
	g_autoptr(Function) code = assembled_function(DIAMOND_LOOP);
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));

	census_add_instructions(census, place_of(code, LATCH), (Amount){ 400, 4e6 });

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	expect_block(estimate, HEAD, 1e6, MEASURE_PMU);
	cr_expect_float_eq(estimate_loop(estimate, 0, 0).iterations.error, 0.098, 1e-6);
}

Test(counts, a_rate_does_not_count_a_loop_that_recurs)
{
	g_autoptr(Function) code = assembled_function(DIAMOND_LOOP);
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	Place stack[] = { place_of(code, HEAD), place_of(code, THEN) };

	census_add_time(census, stack, 2, (Amount){ 1000, 1000 });
	observe(evidence, EVIDENCE_RATE, MEASURE_REGISTERS, HEAD, HEAD, 10, 80);

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	expect_block(estimate, HEAD, 0, MEASURE_UNKNOWN);
}

Test(counts, exact_totals_give_exact_trips)
{
	g_autoptr(Function) code = assembled_function(DIAMOND_LOOP);
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	static const double totals[] = { 3, 30, 30, 0, 30, 3 };

	census_add_function(census, 0, code);
	for (guint block = ENTRY; block <= EXIT; block++)
		observe(evidence, EVIDENCE_TOTAL, MEASURE_EXACT, block, block, 1, totals[block]);

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	Measure trips = estimate_loop(estimate, 0, 0).trips;
	cr_expect(trips.value == 10 && trips.error == 0 && trips.source == MEASURE_EXACT);
	expect_block(estimate, ELSE, 0, MEASURE_EXACT);
}

/* The inner loop's trips, from bursts that all met much the same rounds, while the outer loop's
 * rate is `slow` half of the time and 10 otherwise. */
static Measure find_trips_within(double slow)
{
	g_autoptr(Function) code =
		assembled_function("nop; 0: nop; 1: dec %eax; jne 1b; dec %ecx; jne 0b; ret");
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	Place inner = place_of(code, 2);
	Evidence rate = { .key = { EVIDENCE_RATE, MEASURE_REGISTERS, { 0, 1 }, { 0, 1 } } };
	Evidence trips = { .key = { EVIDENCE_TRIPS, MEASURE_BREAKPOINTS, { 0, 2 }, { 0, 2 } } };

	census_add_time(census, &inner, 1, (Amount){ 1000, 1000 });
	for (guint i = 0; i < 20; i++) {
		EvidenceSums pair = evidence_observe(50, 50 * (i % 2 ? slow : 10));
		EvidenceSums burst = evidence_observe(1, i % 2 ? 90 : 110);

		evidence_add(&rate.sums, &pair);
		evidence_add(&trips.sums, &burst);
	}
	g_array_append_val(evidence, rate);
	g_array_append_val(evidence, trips);

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	return estimate_loop(estimate, 0, 1).trips;
}

Test(counts, an_uneven_rate_around_a_loop_shows_that_bursts_have_missed_its_quick_stretches)
{
	cr_expect_lt(find_trips_within(8).error, 0.06);
	cr_expect_gt(find_trips_within(4).error, 0.1);
	cr_expect_not(measure_is_known(find_trips_within(2)));
}

#define GUARDED_NEST "nop; 0: test %edi, %edi; je 2f; 1: dec %eax; jne 1b; 2: dec %ecx; jne 0b; ret"

/* Calls for wide and for narrow arrays take turns. The outer loop runs 2,000 times, half of them in
 * next to no time, and all bursts meet wide rows of 400. Returns the inner loop's iterations, once
 * the samples have given `hint`. */
static Measure count_beside_narrow_rows(void (*hint)(GArray *evidence))
{
	g_autoptr(Function) code = assembled_function(GUARDED_NEST);
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	Place inner = place_of(code, 2);

	census_add_time(census, &inner, 1, (Amount){ 1e6, 1000 });
	observe(evidence, EVIDENCE_RATE, MEASURE_BREAKPOINTS, 0, 0, 10, 0.02);
	observe(evidence, EVIDENCE_RATIO, MEASURE_BREAKPOINTS, 1, 0, 1, 1000);
	observe(evidence, EVIDENCE_RATIO, MEASURE_BREAKPOINTS, 2, 1, 1, 400);
	observe(evidence, EVIDENCE_TRIPS, MEASURE_BREAKPOINTS, 2, 2, 1, 400);
	observe(evidence, EVIDENCE_ENTRIES, MEASURE_BREAKPOINTS, 2, 1, 1, 1);
	if (hint)
		hint(evidence);

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	return estimate_loop(estimate, 0, 1).iterations;
}

static void hint_at_short_runs(GArray *evidence)
{
	Evidence row = { .key = { EVIDENCE_TRIPS, MEASURE_REGISTERS, { 0, 2 }, { 0, 2 } } };

	for (guint i = 0; i < 2010; i++) {
		EvidenceSums one = evidence_observe(i < 10 ? 1 / 2.0 : 1 / 400.0, 1);

		evidence_add(&row.sums, &one);
	}
	g_array_append_val(evidence, row);
}

static void hint_at_skips(GArray *evidence)
{
	observe(evidence, EVIDENCE_AVOIDED, MEASURE_REGISTERS, 2, 1, 10, 1);
}

static void hint_at_a_lower_rate(GArray *evidence)
{
	observe(evidence, EVIDENCE_RATE, MEASURE_REGISTERS, 1, 1, 8, 8);
}

Test(counts, bursts_that_all_agree_are_not_believed_against_the_samples)
{
	void (*const hints[])(GArray *) = { hint_at_short_runs, hint_at_skips,
					    hint_at_a_lower_rate };

	cr_expect_float_eq(count_beside_narrow_rows(NULL).value, 800000, 1);
	for (guint i = 0; i < G_N_ELEMENTS(hints); i++) {
		Measure count = count_beside_narrow_rows(hints[i]);

		cr_expect(!measure_is_known(count) || fabs(count.value / 400000 - 1) <= count.error,
			  "hint %u: %g within %g", i, count.value, count.error);
	}
}

Test(counts, a_rate_is_unsure_where_inner_trips_vary_and_it_varies_with_them)
{
	EvidenceSums sloped = evidence_observe(400, 200);
	EvidenceSums steady = evidence_observe(800, 800);
	EvidenceSums quick = evidence_observe(400, 600);
	Amount time = { 1000, 1000 };

	evidence_add(&sloped, &quick);
	cr_expect_gt(errors_of_slope(&sloped, time, 2), errors_of_slope(&sloped, time, 1));
	cr_expect_gt(errors_of_slope(&sloped, time, 1), 0.25);
	cr_expect_eq(errors_of_slope(&sloped, time, 0), 0);
	cr_expect_eq(errors_of_slope(&steady, time, 1), 0);
}

/* A loop whose rate is `1 - swing` in half of its pairs, and `1 + swing` in the others. They cover
 * nine tenths of its time, all of which is in an inner loop with no count of trips. */
static double error_above_unknown_trips(double swing)
{
	g_autoptr(Function) code = assembled_function(
		"nop; 0: nop; 1: cmpb $0, (%rdi); jne 1b; dec %ebp; jne 0b; ret");
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	Place inner = place_find(code, 0, function_block(code, 2)->address);
	Evidence rate = { .key = { EVIDENCE_RATE, MEASURE_REGISTERS, { 0, 1 }, { 0, 1 } } };

	census_add_time(census, &inner, 1, (Amount){ 1e5, 1e4 });
	for (guint i = 0; i < 9000; i++) {
		EvidenceSums pair = evidence_observe(1, i % 2 ? 1 + swing : 1 - swing);

		evidence_add(&rate.sums, &pair);
	}
	g_array_append_val(evidence, rate);

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	return estimate_executions(estimate, rate.key.block).error;
}

Test(counts, a_rate_that_varies_widely_above_unknown_trips_may_have_missed_quick_runs)
{
	cr_expect_gt(error_above_unknown_trips(0.6), 0.2);
	cr_expect_lt(error_above_unknown_trips(0.2), 0.03);
}

static double error_of_mixed_trips(double few, double many)
{
	Evidence row = { .key = { .kind = EVIDENCE_TRIPS, .source = MEASURE_REGISTERS } };

	for (guint i = 0; i < 10000; i++) {
		EvidenceSums one = evidence_observe(1 / (i % 4 ? many : few), 1);

		evidence_add(&row.sums, &one);
	}
	return errors_judge_trips(&row).error;
}

Test(counts, runs_that_work_in_different_caches_have_unsure_mean_trips)
{
	cr_expect_gt(error_of_mixed_trips(1000, 1e6), 0.4);
	cr_expect_lt(error_of_mixed_trips(1000, 2000), 0.02);
}

Test(counts, a_last_iteration_may_skip_a_block_even_where_the_function_never_returns)
{
	g_autoptr(Function) endless =
		assembled_function("0: nop; 1: test %eax, %eax; je 0b; call *%rbx; jmp 1b");
	g_autoptr(Function) fatal = assembled_function(
		"nop; 1: test %eax, %eax; je 2f; call *%rbx; dec %ebp; jne 1b; ret; 2: ud2");

	cr_expect_not(routes_always_pass(endless, 2));
	cr_expect(routes_always_pass(fatal, 2));
}
