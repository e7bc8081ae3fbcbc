/* daemon/worker/counts/pairs.h
 *
 * The pairs of successive samples in one loop, and the rate that they show. A loop that started
 * afresh between two samples shows a distance that is too short; it also goes backwards in some
 * pairs, and its rate then swings with the time between them. That time takes every value, down to
 * a few microseconds, and a loop of short runs is read from the close pairs alone.
 */
#pragma once

#include "daemon/worker/counts/terrain.h"

#define GAP_CLASSES 11

/* From one sample of a thread to its next. */
typedef struct {
	double time;	   /* That it ran, in the unit of weights; 0 if unknown. */
	double usual_time; /* The weight of a sample. */
	/* At its end: the inverse of the inner work in an iteration, on any scale; 0 if unknown. */
	double lightness;
	double first_lightness; /* At its start. */
	guint64 end_ns;
} Gap;

/* The pairs of one short while. A machine's speed drifts, so they are alike. */
typedef struct {
	guint64 until_ns;
	double time;
	double iterations;
} Clump;

typedef struct {
	EvidenceSums forward; /* Each pair that did not go backwards. */
	EvidenceSums clumps;  /* The same, a Clump at a time, but for the last. */
	Clump last_clump;
	double moved_count;
	double backward_count;
	double turned_time; /* Of the gaps after which the counter was lower, in any run. */
	double tried_count;
	double tried_time;	/* Of the gaps after a sample in the loop, paired or not. */
	double usual_time;	/* Of the forward pairs' gaps. */
	EvidenceSums lightness; /* Theirs, weighed by their time. */
} GapClass;

/* All zeros is an empty one. */
typedef struct {
	GapClass classes[GAP_CLASSES];
	EvidenceSums stretches; /* All forward pairs, joined until one iteration matters little. */
	double run_count;	/* Chains of pairs. */
	double time;		/* That the loop's samples stand for. */
	EvidenceSums lightness; /* Theirs. */
	Terrain terrain;
	bool has_skipped;
} Pairs;

/* What a thread has gathered towards its next stretch. */
typedef struct {
	bool begun;
	double time;
	double iterations;
} Stretch;

/* For the gap that ends at each sample in the loop, but for echoes. */
void pairs_note_sample(Pairs *pairs, Gap gap);

/* Each gap after a sample in the loop goes to one of these three. */
void pairs_add(Pairs *pairs, Stretch *stretch, Gap gap, double iterations);
/* The next sample is in another run, or elsewhere. */
void pairs_end_run(Pairs *pairs, Stretch *stretch, Gap gap);
/* Beside pairs_end_run(), with the chance that the other run has not come so far as this one had.
 */
void pairs_note_turn(Pairs *pairs, Gap gap, double chance);
/* It was not looked at, for a cause that has nothing to do with where the next sample is. */
void pairs_skip(Pairs *pairs, Stretch *stretch);

/* The time that a sample takes from a loop, caches and all, as a part of the usual gap. */
typedef struct {
	double share;
	double error; /* Not relative. */
} SampleCost;

typedef struct {
	/* Iterations for a time. That time is the part of the loop's for which they can speak. */
	EvidenceSums sums;
	double error; /* With what the rest of the time may hide. */
} PairRate;

/* From the pairs up to the gap that gives the least error; false if none can be believed.
 * `usual_cost` serves unless they show their own better. */
bool pairs_find_rate(const Pairs *pairs, SampleCost usual_cost, PairRate *rate);
bool pairs_went_backwards(const Pairs *pairs);
/* Whether gaps of that length, or shorter ones, have mostly outlasted a run. */
bool pairs_are_in_vain(const Pairs *pairs, Gap gap);
