/* The estimator, on evidence whose answers are worked out by hand. */
#include <criterion/criterion.h>

#include "analyze/counts/estimate.h"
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
