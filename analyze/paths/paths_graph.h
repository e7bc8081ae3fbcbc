/* analyze/paths/paths_graph.h
 *
 * One iteration of a loop as an acyclic graph. Each loop inside it is one node, and the back edges
 * lead to an end node.
 */
#pragma once

#include "analyze/function.h"

typedef struct {
	gint block; /* NO_INDEX for an inner loop, and for the end. */
	double instructions;
	double weight;
	guint first_successor; /* Into IterationGraph.successors. */
	guint successor_count;
	double path_count; /* From here to the end; above 0. */
} IterationNode;

/* Every node comes after its successors: the end is first, and the header last. If no back edge
 * can be reached, as in a damaged profile, there are no nodes. */
typedef struct {
	IterationNode *nodes;
	guint node_count;
	guint *successors;
} IterationGraph;

#define ITERATION_END 0

/* `weights` has one for each block of the function, or is NULL. */
void iteration_graph_init(IterationGraph *graph, const Function *function, guint loop,
			  const double *weights);
void iteration_graph_deinit(IterationGraph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IterationGraph, iteration_graph_deinit)
