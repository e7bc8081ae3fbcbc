/* analyze/advice/reloads.h
 *
 * The loads and stores that straight code repeats because its pointers might overlap: after a store
 * through one, the compiler must read again what it had from the others, and cannot put off a store
 * of theirs until its last value is known.
 */
#pragma once

#include "analyze/metrics/path_analysis.h"

typedef struct {
	guint accesses; /* Of floating-point data behind pointers. */
	guint repeats;	/* Those of them that `restrict` would make needless. */
	double gain;	/* A guess at the path's speed-up; 1 for none. */
} Reloads;

/* The path must have a prediction. */
Reloads reloads_find(const PathAnalysis *path);
