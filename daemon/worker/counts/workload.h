/* daemon/worker/counts/workload.h
 *
 * Pairs of samples come only from a loop's longer runs, whose iterations may hold more or less
 * inner work than those of the others. Every sample shows that work, as the product of the trips
 * of the inner loops that it is in, so the pairs' rate can be set right for all runs.
 */
#pragma once

#include "analyze/counts/evidence.h"

#define WORKLOAD_INNER_LOOPS 6

typedef struct {
	guint innermost; /* A block. */
	double trips;	 /* 0 if unknown, or if there is no inner loop. */
} InnerWork;

/* All zeros is an empty one. */
typedef struct {
	guint count;
	struct {
		guint innermost;
		EvidenceSums all; /* Of 1 / trips, to which the rate is proportional. */
		EvidenceSums paired;
	} inner[WORKLOAD_INNER_LOOPS];
} Workload;

void workload_add_sample(Workload *workload, InnerWork work);
/* For a sample that was added, and that ends a pair. A rate weighs pairs by their time. */
void workload_add_pair(Workload *workload, InnerWork work, double time);

/* The sums of a rate, scaled if the pairs are clearly not typical. */
EvidenceSums workload_correct(const Workload *workload, EvidenceSums rate);
