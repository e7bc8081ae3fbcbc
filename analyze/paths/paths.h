/* analyze/paths/paths.h
 *
 * The routes through one iteration of a loop, from its header to a back edge. A loop inside it
 * counts as one step, and its blocks are left out. Routes are counted, not listed: the work is
 * linear in the blocks and edges, however many routes there are.
 */
#pragma once

#include "analyze/function.h"

#define PATHS_MAX 8

typedef struct {
	guint32 *blocks; /* In the order in which they run. */
	guint block_count;
	guint inner_loop_count; /* The loops that it passes through. */
	double share; /* Its estimated part of the loop's own weight; 0 if that has none. */
} Path;

typedef struct {
	double total; /* How many there are; exact up to 2^53, and never infinite. */
	guint count;
	Path paths[PATHS_MAX];
} Paths;

/* Up to `limit` paths, the greatest share first. `weights` has one for each block of the function.
 * If it is NULL, or the loop has no weight, the path with the most instructions comes first. Of
 * many paths, each next one is that which adds the most to what those before it cover. */
Paths *paths_create(const Function *function, guint loop, const double *weights, guint limit);
/* One pseudo-path: every block outside loops, padding too, by address. */
Paths *paths_create_outside_loops(const Function *function);
void paths_destroy(Paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_destroy)
