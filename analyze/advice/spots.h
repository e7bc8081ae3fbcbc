/* analyze/advice/spots.h
 *
 * Where a loop's samples fall, by the kind of work that they waited for. It needs no count.
 */
#pragma once

#include "analyze/advice/case.h"

/* Sets a Case's `spots`. */
void spots_find(Case *loop);

/* Whether samples would gather on a value even with the data in L1. */
bool spots_is_slow_anyway(const Case *loop, const Value *value);

/* Appends the kinds that have much of the time, the greatest first: "40% is on loads and stores
 * (hottest at a.c:3) and 20% on divides (hottest at a.c:4)". False, with nothing added, if none
 * has. */
bool spots_describe(const Case *loop, GString *text);
