#include "daemon/worker/counts/workload.h"

#include <math.h>

#define FEWEST_PAIRS 10

static void add(Workload *workload, InnerWork work, bool paired, double weight)
{
	guint i = 0;

	while (i < workload->count && workload->inner[i].innermost != work.innermost)
		i++;
	if (work.trips <= 0 || i == WORKLOAD_INNER_LOOPS)
		return;

	EvidenceSums sums = evidence_observe(weight, weight / work.trips);
	workload->count = MAX(workload->count, i + 1);
	workload->inner[i].innermost = work.innermost;
	evidence_add(paired ? &workload->inner[i].paired : &workload->inner[i].all, &sums);
}

void workload_add_sample(Workload *workload, InnerWork work)
{
	add(workload, work, false, 1);
}

void workload_add_pair(Workload *workload, InnerWork work, double time)
{
	add(workload, work, true, time);
}

EvidenceSums workload_correct(const Workload *workload, EvidenceSums rate)
{
	double samples = 0;
	double weighted = 0;

	for (guint i = 0; i < workload->count; i++) {
		const EvidenceSums *all = &workload->inner[i].all;
		const EvidenceSums *paired = &workload->inner[i].paired;

		if (paired->count < FEWEST_PAIRS)
			continue;

		double typical = all->y / all->count;
		double seen = paired->y / paired->x;
		double by_chance = 2 * evidence_spread(all) / sqrt(paired->count);
		samples += all->count;
		weighted += all->count * (fabs(typical - seen) > by_chance ? typical / seen : 1);
	}

	evidence_scale(&rate, 1, samples > 0 ? weighted / samples : 1);
	return rate;
}
