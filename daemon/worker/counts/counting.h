/* daemon/worker/counts/counting.h
 *
 * The worker's part in counts. It reads the odometers in each sample, keeps the evidence, and
 * knows which hot loops still lack a count.
 */
#pragma once

#include "analyze/counts/estimate.h"
#include "daemon/worker/counts/mileage.h"
#include "daemon/worker/resolver.h"
#include "daemon/worker/stacks.h"

typedef struct Counting Counting;

/* Borrows all three. */
Counting *counting_create(ProfileWriter *writer, Resolver *resolver, Unwinder *unwinder);
void counting_destroy(Counting *counting);

/* `space` is the process's Mappings. */
void counting_take(Counting *counting, const SampleRecord *sample, const GArray *space,
		   const Stack *stack);
void counting_flush(Counting *counting);

/* For other sources of evidence to add to. */
Ledger *counting_ledger(Counting *counting);
Lists *counting_lists(Counting *counting);
const Mileage *counting_mileage(const Counting *counting);
/* Where the session's time has gone so far: each loop's, and each function's callers. */
const Census *counting_census(const Counting *counting);
/* NULL unless the function is hot and its data flow could be followed. */
Odometers *counting_odometers(const Counting *counting, const Function *code);

typedef struct {
	guint function;
	const Function *code;
	guint loop;
	double share; /* Of the time so far, in its own blocks. */
} HotLoop;

/* HotLoops, hottest first: those with `least_share` of the time whose iterations are unknown, or
 * have an error above `most_error`. The caller frees the array. */
GArray *counting_find_uncounted(const Counting *counting, const Estimate *estimate,
				double least_share, double most_error);
