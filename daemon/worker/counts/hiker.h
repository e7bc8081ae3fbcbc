/* daemon/worker/counts/hiker.h
 *
 * Decides between which samples of a loop its list is walked, and walks it. A walk takes time from
 * the budget. Whether one is tried never depends on where the second sample is, since the pairs
 * must be a fair choice.
 */
#pragma once

#include "analyze/counts/odometers/odometers.h"
#include "daemon/worker/counts/lists.h"
#include "daemon/worker/counts/pairs.h"

/* All zeros is a new one. */
typedef struct {
	bool has_walked;
	double cost_ns_per_time; /* Of late, past what any walk costs. */
	guint offered_count;
} Hiker;

/* `pairs` has what the earlier walks showed. */
bool hiker_would_walk(Hiker *hiker, const Lists *lists, const Pairs *pairs, Gap gap);

bool hiker_can_follow(const LoopReading *before, const LoopReading *now);
ListWalk hiker_walk(Hiker *hiker, Lists *lists, guint pid, const LoopReading *before,
		    const LoopReading *now, Gap gap);
