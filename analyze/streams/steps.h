/* analyze/streams/steps.h
 *
 * How a value changes from one iteration to the next, once a whole iteration has been evaluated.
 */
#pragma once

#include "analyze/streams/symbols.h"

/* For a constant or invariant step, also gives its size. */
StepKind steps_find(Symbols *symbols, const Affine *value, Affine *step);

/* The same value in terms of the loop's own counters, where it used a register that the last
 * iteration copied from one. */
Affine steps_normalize(Symbols *symbols, const Affine *value);
