/* A function's calls, from those of the blocks that make them. */
#include <criterion/criterion.h>

#include "analyze/counts/estimate.h"
#include "tests/support/assembled.h"
#include "tests/support/shell.h"

TestSuite(calls, .init = scratch_enter, .fini = scratch_leave);

enum {
	CALLER,
	CALLEE,
	OTHER
};

#define CALLING_BLOCK 1
#define ITERATIONS 8000

typedef struct {
	const char *named;    /* What the call in the caller's loop names; NULL for a pointer. */
	double share;	      /* Of its executions that bursts saw lead to the callee; or 0. */
	double other_samples; /* Beside the callee's 1,000: in another function that it leads to. */
	double stray_samples; /* Of the callee, from a call that has no count. */
	bool of_work;	      /* Counts the callee's block instead of its calls. */
	guint bursts;	      /* That saw the share; 0 for very many. */
} Case;

static void observe(GArray *evidence, EvidenceKey key, double y, guint count)
{
	Evidence row = { .key = key };
	EvidenceSums once = evidence_observe(1, y);

	for (guint i = 0; i < count; i++)
		evidence_add(&row.sums, &once);
	g_array_append_val(evidence, row);
}

static Function *create_caller(const char *named)
{
	Function *code = assembled_function(
		"nop; 0: .byte 0x2e, 0x2e, 0x2e; call *%rbx; dec %ebp; jne 0b; ret");
	Mark call = { function_block(code, CALLING_BLOCK)->address, code->strings->len };

	if (named) {
		g_ptr_array_add(code->strings, g_strdup(named));
		g_array_append_val(code->callees, call);
	}
	return code;
}

static void add_stack(Census *census, const Function *leaf, guint id, const Function *caller,
		      guint caller_id, double samples)
{
	ElfVaddr last_byte = { function_block(caller, CALLING_BLOCK)->address.value + 4 };
	Place stack[] = { place_find(leaf, id, leaf->entry),
			  place_find(caller, caller_id, last_byte) };

	if (samples > 0)
		census_add_time(census, stack, 2, (Amount){ samples, samples });
}

static Measure count_calls(Case given)
{
	g_autoptr(Function) caller = create_caller(given.named);
	g_autoptr(Function) callee = assembled_function("nop; ret");
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
	BlockId site = { CALLER, CALLING_BLOCK };

	g_free(callee->name);
	callee->name = g_strdup("work");
	add_stack(census, callee, CALLEE, caller, CALLER, 1000);
	add_stack(census, callee, OTHER, caller, CALLER, given.other_samples);
	add_stack(census, callee, CALLEE, caller, OTHER + 1, given.stray_samples);
	observe(evidence, (EvidenceKey){ EVIDENCE_RATE, MEASURE_BREAKPOINTS, site, site },
		ITERATIONS / (1000 + given.other_samples), 1000);
	if (given.share > 0)
		observe(evidence,
			(EvidenceKey){ EVIDENCE_ENTRIES, MEASURE_BREAKPOINTS, { CALLEE, 0 }, site },
			given.share, given.bursts ?: 1000);

	g_autoptr(Estimate) estimate = estimate_create(census, evidence);
	return given.of_work ? estimate_executions(estimate, (BlockId){ CALLEE, 0 })
			     : estimate_calls(estimate, CALLEE);
}

Test(calls, a_call_that_names_the_function_runs_it_each_time_even_through_a_stub)
{
	cr_expect_float_eq(count_calls((Case){ .named = "work" }).value, ITERATIONS, 1e-6);
	cr_expect_float_eq(count_calls((Case){ .named = "work@plt" }).value, ITERATIONS, 1e-6);
	cr_expect_not(measure_is_known(count_calls((Case){ .named = "worker" })));
}

Test(calls, a_call_through_a_pointer_needs_bursts)
{
	cr_expect_not(measure_is_known(count_calls((Case){ 0 })));
	cr_expect_float_eq(count_calls((Case){ .share = 0.25, .other_samples = 3000 }).value,
			   ITERATIONS / 4.0, 1e-6);
}

Test(calls, bursts_that_never_met_the_pointers_other_target_are_not_believed)
{
	cr_expect_not(measure_is_known(count_calls((Case){ .share = 1, .other_samples = 2000 })));
}

Test(calls, nor_are_a_few_that_may_all_have_missed_a_stretch_of_other_calls)
{
	Case few = { .share = 0.5, .other_samples = 1000, .bursts = 5 };
	Case many = { .share = 0.5, .other_samples = 1000, .bursts = 50 };

	cr_expect_not(measure_is_known(count_calls(few)));
	cr_expect_lt(count_calls(many).error, 0.15);
}

Test(calls, a_minor_caller_with_no_count_widens_the_error_of_the_work_and_hides_the_calls)
{
	Measure alone = count_calls((Case){ .named = "work", .of_work = true });
	Measure strayed =
		count_calls((Case){ .named = "work", .stray_samples = 30, .of_work = true });
	Measure shared =
		count_calls((Case){ .named = "work", .stray_samples = 300, .of_work = true });

	cr_expect_float_eq(strayed.value, ITERATIONS, 1e-6);
	cr_expect_gt(strayed.error, alone.error);
	cr_expect_not(measure_is_known(shared));
	cr_expect_not(
		measure_is_known(count_calls((Case){ .named = "work", .stray_samples = 30 })));
}
