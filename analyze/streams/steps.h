/* analyze/streams/steps.h
 *
 * How a value changes from one iteration to the next, once a whole iteration has been evaluated.
 */
#pragma once

#include "analyze/streams/symbols.h"

/* For a constant or invariant step, also gives its size. */
StepKind steps_find(Symbols *symbols, const Affine *value, Affine *step);

/* A value on a cycle through a load is first taken for unknown, since it depends on itself. This
 * finds those of them, among the values asked about so far, that are indirect. */
void steps_settle(Symbols *symbols);

/* The same value in terms of the loop's own counters, where it used a register that the last
 * iteration copied from one. */
Affine steps_normalize(Symbols *symbols, const Affine *value);
