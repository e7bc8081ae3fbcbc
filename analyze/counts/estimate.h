/* analyze/counts/estimate.h
 *
 * Turns samples and evidence into counts. Rates and the PMU give some blocks a count; ratios,
 * trips, calls and the rule that what enters a block leaves it carry those to others. Each count
 * is had by the way with the least error, and one that nothing determines stays unknown.
 */
#pragma once

#include "analyze/counts/census.h"

typedef struct {
	Measure iterations; /* Executions of the header. */
	Measure entries;
	Measure trips;	     /* The mean iterations for an entry. */
	double trips_spread; /* Their standard deviation; negative if unknown. */
	/* Iterations for a unit of the loop's time with its callees, where that was measured. */
	Measure rate;
} LoopCounts;

typedef struct Estimate Estimate;

/* `evidence` has Evidence rows. Those that name a function outside the census are ignored.
 * The census is not needed afterwards, but its Functions are. */
Estimate *estimate_create(const Census *census, const GArray *evidence);
void estimate_destroy(Estimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimate, estimate_destroy)

Measure estimate_executions(const Estimate *estimate, BlockId block);
Measure estimate_calls(const Estimate *estimate, guint function);
LoopCounts estimate_loop(const Estimate *estimate, guint function, guint loop);
/* The standard deviation of its trips over their mean, as the registers show them, however rough
 * that mean is; 0 if they show none. */
double estimate_trips_variation(const Estimate *estimate, guint function, guint loop);
/* Whether a loop of the block's function is entered just as often as the block runs. */
bool estimate_enters_loop(const Estimate *estimate, BlockId block, guint loop);
