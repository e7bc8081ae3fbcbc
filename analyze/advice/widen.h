/* analyze/advice/widen.h
 *
 * Whether several iterations of a loop could run as one, in vectors, and what that would cost.
 */
#pragma once

#include "analyze/advice/case.h"

/* What gains are priced at. Compilers use no more on most CPUs that have more; and where they do,
 * an array that is not aligned to a cache line loses most of the difference. */
#define USUAL_VECTOR_BITS 256

/* True for a counted loop over dense arrays, with no call, no choice and no true recurrence. */
bool widen_is_possible(const Case *loop);

/* A sentence to end advice with, if the core could do better than USUAL_VECTOR_BITS; or "". */
const char *widen_further(const Case *loop);

/* Sets the what-if in which each instruction does `factor` times its work, in `bits` bits. */
void widen_scale(Case *loop, double factor, guint bits);

/* The cycles in which an iteration's data arrives, which vectors do not shorten. 0 if the near
 * caches hold a run of so many trips; 0 trips stand for a run that only the last cache holds. */
double widen_transfer_cycles(const Case *loop, const Streams *streams, double trips);
/* The cycles of work and transfers together. They overlap, but not quite. */
double widen_overlap(double work_cycles, double transfer_cycles);
/* As case_gain, with the transfers of runs that were counted. */
double widen_gain(const Case *loop);
