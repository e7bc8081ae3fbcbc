#include "daemon/worker/bursts/gaps.h"

#include <math.h>
#include <stdbool.h>

#include "base/median.h"

#define MOST_GAPS 256
/* Beside the trial. */
#define SLOWEST_HIT 1.5
/* What the hit that uses up a point's limit costs beyond that, in hits: before its time is taken,
 * and after. */
#define LAST_HIT_BEFORE 0.5
#define LAST_HIT_AFTER 2.0

/* The trial may have met a slower moment, or a quicker. Two hits that are close are the better
 * guide, unless they are of one point, and so a whole round apart. */
static double find_least_hit_ns(const BurstReport *report)
{
	double least_ns = INFINITY;

	for (guint i = 1; i < report->hit_count; i++) {
		const BurstHit *before = burst_report_hit(report, i - 1);
		const BurstHit *hit = burst_report_hit(report, i);
		double gap_ns = (double)(hit->running_ns - before->running_ns);

		least_ns =
			MIN(least_ns, hit->point == before->point ? MIN(gap_ns, report->hit_cost_ns)
								  : gap_ns);
	}
	return least_ns < SLOWEST_HIT * report->hit_cost_ns ? least_ns : report->hit_cost_ns;
}

double gaps_find_ns(const BurstRequest *request, const BurstReport *report, guint point)
{
	double gaps_ns[MOST_GAPS];
	guint hits[BURST_MAX_POINTS] = { 0 };
	guint count = 0;
	double hit_ns = find_least_hit_ns(report);
	double trapped_ns = 0;
	double last_ns = 0;

	for (guint i = 0; i < report->hit_count && count < MOST_GAPS; i++) {
		const BurstHit *hit = burst_report_hit(report, i);
		bool is_last = ++hits[hit->point] == request->points[hit->point].hit_limit;
		double own_ns =
			(double)hit->running_ns - trapped_ns - is_last * LAST_HIT_BEFORE * hit_ns;

		trapped_ns += hit_ns * (1 + is_last * (LAST_HIT_BEFORE + LAST_HIT_AFTER));
		if (hit->point != point)
			continue;
		if (hits[point] > 1)
			gaps_ns[count++] = own_ns - last_ns;
		last_ns = own_ns;
	}
	return count > 0 ? MAX(median_find(gaps_ns, count), 1) : 0;
}
