/* analyze/flow/forest.h
 *
 * The loops of a graph and how they nest, as Sreedhar, Gao and Lee define them. The back edges to
 * one header make one natural loop. A cycle that no node of its own dominates makes one
 * irreducible loop, which leaves the natural loops in it whole.
 */
#pragma once

#include "analyze/flow/graph.h"

typedef struct {
	gint32 parent;	/* It comes later in the array; -1 if there is none. */
	guint32 header; /* If it is irreducible, its lowest entry. */
	bool is_irreducible;
} ForestLoop;

typedef struct {
	GArray *loops;	   /* ForestLoop. */
	gint32 *innermost; /* The loop of each node, or -1. */
} Forest;

/* The root must reach every node. */
Forest *forest_create(guint node_count, const GArray *edges, guint root);
void forest_destroy(Forest *forest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forest, forest_destroy)
