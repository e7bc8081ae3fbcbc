/* daemon/worker/bursts/prospect.h
 *
 * The errors to expect of a usual session, by which one chain of bursts is preferred to another.
 * They are rough, and no part of a count's own error.
 */
#pragma once

#include "daemon/worker/bursts/ladder.h"

/* No timing promises less. */
#define PROSPECT_LEAST_ERROR 0.02

typedef enum {
	ERRAND_SURVEY, /* Finds out how often some rungs run, the outermost last. */
	ERRAND_WINDOW,
	ERRAND_LAPS,
	ERRAND_ROUNDS,
	ERRAND_PACE, /* Finds out how far an uneven odometer moves in an iteration. */
} ErrandKind;

/* A way for a chain to end at a rung. */
typedef struct {
	ErrandKind kind; /* ERRAND_ROUNDS where the links are all that it needs. */
	double error;	 /* Without the links'. Infinite if there is no such way. */
} Prospect;

/* The square of the error that the step up to a rung is likely to add. */
double prospect_of_step(const Ladder *ladder, guint rung);
/* By what the samples have counted, or may count once bursts have found them an odometer. */
Prospect prospect_of_samples(const Ladder *ladder, guint rung);
/* For a rung that has been surveyed. */
Prospect prospect_of_timing(const Ladder *ladder, guint rung);
