/* analyze/advice/overlap.h
 *
 * The model bounds a loop that runs for ever. Where runs are short, and each begins its chain of
 * dependences afresh, the core works on several runs at once, and the chain holds it back less.
 */
#pragma once

#include "analyze/advice/advice.h"

/* How many runs the core can have under way, for their mean trips and the standard deviation of
 * those. It is 1 if `trips` is 0; a spread that is not known is 0 or less. */
double overlap_count_runs(const Uarch *uarch, const Bounds *bounds, double trips, double spread);

/* Whether the longest recurrence of a run is seen not to need the result of the run before. */
bool overlap_starts_afresh(const Uarch *uarch, const LoopFacts *facts);

/* The bound that no overlap lowers. */
static inline double overlap_floor(const Bounds *bounds)
{
	return MAX(bounds->front_end, MAX(bounds->dispatch, bounds->divide));
}

/* The bound of an iteration with so many runs under way. */
static inline double overlap_bound(const Bounds *bounds, double runs)
{
	return MAX(overlap_floor(bounds), bounds->recurrence / runs);
}
