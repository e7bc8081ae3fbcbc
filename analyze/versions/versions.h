/* analyze/versions/versions.h
 *
 * A compiler can make several binary loops of one source loop: a main one, unrolled or vectorized,
 * a peel before it and a tail after it. This finds them, and how much of the source loop one
 * iteration of each does.
 */
#pragma once

#include "analyze/metrics/path_analysis.h"

#define VERSIONS_MAX 16

typedef enum {
	VERSION_ONLY,
	VERSION_MAIN,
	VERSION_PEEL,
	VERSION_TAIL,
	VERSION_ALTERNATIVE, /* Runs instead of the main one, as when arrays overlap. */
} VersionRole;

typedef struct {
	guint source_iterations; /* For one binary iteration; 0 if unknown, as is `unroll`. */
	guint vector;		 /* Elements in a vector; 1 for scalar code. */
	guint unroll;		 /* source_iterations / vector */
} Factors;

/* Fills `loops` with up to VERSIONS_MAX loops that share a loop's statement and parent, itself
 * among them, in the function's order. Returns how many. */
guint versions_find(const Function *function, guint loop, guint *loops);

/* The role of another of `main_loop`'s versions. */
VersionRole versions_find_role(const Function *function, guint main_loop, guint other);
/* "only", "main", "peel", "tail" or "alternative". */
const char *version_role_name(VersionRole role);

/* From the strides, element sizes and repeated operations of one path of an innermost loop. */
Factors factors_estimate(const Function *function, const PathAnalysis *path);
/* The same, from the strides of a version that does one source iteration at a time. The estimate
 * stands if the two cannot be compared. */
Factors factors_compare(Factors estimate, const PathAnalysis *path, const PathAnalysis *single);
