/* analyze/advice/widen.h
 *
 * Whether several iterations of a loop could run as one, in vectors, and what that would cost.
 */
#pragma once

#include "analyze/advice/case.h"

/* What compilers use unless told otherwise, even where the CPU has more. */
#define USUAL_VECTOR_BITS 256

/* True for a counted loop over dense arrays, with no call, no choice and no true recurrence. */
bool widen_is_possible(const Case *loop);

/* Sets the what-if in which each instruction does `factor` times its work, in `bits` bits. */
void widen_scale(Case *loop, double factor, guint bits);
