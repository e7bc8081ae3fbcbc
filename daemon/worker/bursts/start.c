#include "daemon/worker/bursts/start.h"

#define NEARLY_ALL 0.85
/* A rung with this share of all time is met well enough by bursts that begin at any moment. */
#define LEAST_SHARE_TO_MEET 0.5
/* The laps of a rung differ less from stretch to stretch than the work within them does. */
#define OF_LAPS 0.25

/* The part of the time that the burst speaks for, in which the thread is in or near the hot loop.
 */
static double find_share_met(const Errand *errand, const Census *census)
{
	const Rung *outer = &errand->nest.rungs[errand->outer];

	if (errand->kind != ERRAND_ROUNDS)
		return rung_region(errand->nest.rungs, census)->total.weight /
		       rung_region(outer, census)->total.weight;
	return errand->blocks[0].code == outer->code
		       ? 1
		       : rung_find_share_of_call(&errand->blocks[0], census);
}

double start_choose(const Errand *errand, const Census *census, BurstRequest *request)
{
	const Rung *sampled = errand->nest.rungs;
	const Region *region = rung_region(&errand->nest.rungs[errand->outer], census);

	/* A survey is long enough to wait for the loop, and a window must be as likely to begin
	 * just before a hit as just after one. */
	if (errand->kind == ERRAND_SURVEY || errand->kind == ERRAND_WINDOW)
		return 0;

	double met = MIN(find_share_met(errand, census), 1);
	if (met < NEARLY_ALL &&
	    region->total.weight >= LEAST_SHARE_TO_MEET * census_total_time(census).weight)
		return 0;

	ElfRange span = rung_loop_span(sampled);
	request->near_process_addr = span.start.value + sampled->bias;
	request->near_size_bytes = span.size_bytes;
	return (1 - met) * (errand->kind == ERRAND_LAPS ? OF_LAPS : 1);
}
