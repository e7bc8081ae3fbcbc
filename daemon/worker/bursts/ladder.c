#include "daemon/worker/bursts/ladder.h"

#include <math.h>

/* Over the root of the samples, the error that more of them will take away by themselves. */
#define PASSING_ERROR 1.5
#define MOST_EXCESS_CUTS 2

const Census *ladder_census(const Ladder *ladder)
{
	return counting_census(ladder->counting);
}

const Rung *ladder_rung(const Ladder *ladder, guint rung)
{
	return &ladder->nest->rungs[rung];
}

double ladder_find_lasting_error(const Ladder *ladder, BlockId block)
{
	const FunctionCensus *function = census_function(ladder_census(ladder), block.function);
	Measure executions = estimate_executions(ladder->unaided, block);
	double passing_error = PASSING_ERROR / sqrt(MAX(function->whole.total.samples, 1));

	return measure_is_known(executions)
		       ? sqrt(MAX(pow(executions.error, 2) - pow(passing_error, 2), 0))
		       : INFINITY;
}

Gauge *ladder_rate(const Ladder *ladder, guint rung)
{
	return gauges_find_rate(ladder->gauges, ladder_rung(ladder, rung));
}

static bool has_trips(const Ladder *ladder, const Rung *inner, const Rung *outer)
{
	if (!rung_heads_loop(inner))
		return false;

	guint loop = (guint)rung_loop(inner);
	Measure trips = estimate_loop(ladder->unaided, inner->id.function, loop).trips;
	return measure_is_known(trips) && trips.error <= LADDER_GOOD_ERROR &&
	       estimate_enters_loop(ladder->unaided, outer->id, loop);
}

Gauge *ladder_link(const Ladder *ladder, guint rung)
{
	const Rung *outer = ladder_rung(ladder, rung);

	return rung == 0 || outer->tie == TIE_EQUAL || has_trips(ladder, outer - 1, outer)
		       ? NULL
		       : gauges_find_ratio(ladder->gauges, outer - 1, outer);
}

bool ladder_can_reach(const Ladder *ladder, guint rung)
{
	const Gauge *link = ladder_link(ladder, rung);

	if (rung_region(ladder_rung(ladder, rung), ladder_census(ladder))->reentered)
		return false;
	if (!link)
		return true;
	if (link->is_too_dear || isinf(ladder_rate(ladder, rung)->gap_ns))
		return false;
	return link->meter || !link->is_loop || ratio_excess_cuts(link->ratio) < MOST_EXCESS_CUTS;
}

double ladder_find_share_of_outer(const Ladder *ladder, guint rung)
{
	return rung_region(ladder_rung(ladder, rung - 1), ladder_census(ladder))->total.weight /
	       rung_region(ladder_rung(ladder, rung), ladder_census(ladder))->total.weight;
}

guint64 ladder_find_timing_addr(const Ladder *ladder, guint rung)
{
	Course course;

	return rung_find_quiet_addr(ladder_rung(ladder, rung), ladder_census(ladder))
		       ?: (course_find(ladder->nest, rung, ladder_census(ladder), &course)
				   ? course.process_addrs[COURSE_START]
				   : 0);
}

double ladder_find_work_variation(const Ladder *ladder, guint rung)
{
	double share = 1;

	for (; rung > 0; rung--) {
		const Rung *inner = ladder_rung(ladder, rung - 1);
		const Gauge *link = ladder_link(ladder, rung);

		share *= MIN(ladder_find_share_of_outer(ladder, rung), 1);
		if (!rung_heads_loop(inner))
			continue;
		return share *
		       MAX(link && !ratio_is_new(link->ratio) ? ratio_variation(link->ratio) : 0,
			   estimate_trips_variation(ladder->unaided, inner->id.function,
						    (guint)rung_loop(inner)));
	}
	return 0;
}
