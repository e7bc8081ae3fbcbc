/* daemon/worker/counts/pairs.h
 *
 * The pairs of successive samples in one loop, and whether the distance between them can be
 * believed. A loop that started afresh between two samples shows a distance that is too short;
 * it also goes backwards in some pairs, and its rate then swings with the sampling period.
 */
#pragma once

#include "analyze/counts/evidence.h"

/* All zeros is an empty one. */
typedef struct {
	EvidenceSums single;	/* Each pair that did not go backwards. */
	EvidenceSums stretches; /* The same, joined until a whole iteration matters little. */
	double forward_count;	/* Pairs that moved at all. */
	double backward_count;
	double run_count; /* Chains of pairs. */
} Pairs;

/* What a thread has gathered towards its next stretch. */
typedef struct {
	bool begun;
	double time;
	double iterations;
} Stretch;

void pairs_add(Pairs *pairs, Stretch *stretch, double time, gint64 iterations);
/* When the thread's next sample is in another run, or elsewhere. */
void pairs_end_run(Pairs *pairs, Stretch *stretch);

bool pairs_are_sound(const Pairs *pairs);
