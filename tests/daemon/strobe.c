/* Strobes, on made-up ticks of a loop whose iterations take a nanosecond. */
#include "daemon/worker/bursts/strobe.h"

#include <criterion/criterion.h>

#include "tests/support/assembled.h"
#include "tests/support/shell.h"

#define BURSTS 20
#define TICKS 30
#define TICK_COST_NS 8000

TestSuite(strobe, .init = scratch_enter, .fini = scratch_leave);

typedef struct {
	guint64 run_ns;
	guint64 away_ns; /* Between runs. */
	bool resumes;	 /* Each run begins where the last one ended. */
} Job;

static void fill_ticks(BurstReport *report, const Function *code, Job job, guint64 period_ns,
		       guint64 done_ns)
{
	BurstHit *ticks = (BurstHit *)(report + 1);

	for (guint i = 0; i < TICKS; i++, done_ns += period_ns - TICK_COST_NS) {
		guint64 runs = done_ns / (job.run_ns + job.away_ns);
		guint64 into_ns = done_ns % (job.run_ns + job.away_ns);

		ticks[i].time_ns = done_ns + (guint64)i * TICK_COST_NS;
		ticks[i].process_addr = assembled_address(code, into_ns < job.run_ns ? 1 : 4).value;
		ticks[i].registers[REGISTER_RAX] = 8 * (into_ns + job.resumes * runs * job.run_ns);
	}
}

static Measure find_rate(Job job)
{
	g_autoptr(Function) code = assembled_function(
		"mov (%rdi), %rax; 1: add $8, %rax; cmpb $0, (%rax); jne 1b; ret");
	g_autofree BurstReport *report = g_malloc0(sizeof(*report) + TICKS * sizeof(BurstHit));
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	Odometers *odometers = odometers_create(code);
	g_autoptr(Strobe) strobe = strobe_create(odometers);

	*report = (BurstReport){ .hit_count = TICKS, .tick_cost_ns = TICK_COST_NS };
	strobe_aim(strobe, &(Rung){ .code = code, .id.block = function_loop(code, 0)->header }, 0);
	for (guint i = 0; i < BURSTS; i++) {
		BurstRequest request = { .run_us = TICKS * g_rand_int_range(random, 110, 220),
					 .tick_count = TICKS };

		fill_ticks(report, code, job, burst_request_period_ns(&request),
			   g_rand_int(random));
		strobe_take_report(strobe, &request, report);
	}
	odometers_destroy(odometers);
	return evidence_ratio(
		&(Evidence){ .key.source = MEASURE_BREAKPOINTS, .sums = strobe_rate(strobe, 1) });
}

Test(strobe, runs_of_a_few_ticks_give_the_rate_without_the_ticks_own_time)
{
	Measure rate = find_rate((Job){ .run_ns = 600000, .away_ns = 900000 });

	cr_expect_float_eq(rate.value, 1, 1e-6);
	cr_expect(rate.error > 0.01 && rate.error < 0.05, "%g", rate.error);
}

Test(strobe, runs_that_fit_between_ticks_never_give_a_wrong_rate)
{
	for (guint64 run_ns = 1009; run_ns < 500000; run_ns += run_ns / 2) {
		Measure rate = find_rate((Job){ .run_ns = run_ns, .away_ns = run_ns / 10 });

		cr_expect(!measure_is_known(rate) || ABS(rate.value - 1) <= rate.error, "%g",
			  rate.value);
	}
}

Test(strobe, a_counter_that_goes_on_from_call_to_call_gives_no_rate)
{
	cr_expect_not(measure_is_known(find_rate((Job){ 3001, 2002, true })));
}
