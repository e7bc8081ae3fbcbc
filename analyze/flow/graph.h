/* analyze/flow/graph.h
 *
 * A directed graph over the numbers from 0, with the edges of each node side by side.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	guint32 from;
	guint32 to;
} Edge;

typedef struct {
	guint node_count;
	guint32 *first; /* Node n has the targets from first[n] up to first[n + 1]. */
	guint32 *targets;
} Graph;

static inline void edges_add(GArray *edges, guint from, guint to)
{
	Edge edge = { from, to };

	g_array_append_val(edges, edge);
}

/* From an array of Edges, whose order each node keeps. */
Graph *graph_create(guint node_count, const GArray *edges);
Graph *graph_create_reversed(guint node_count, const GArray *edges);
void graph_destroy(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_destroy)

/* Depth-first searches of one graph. No node is visited twice. */
typedef struct {
	const Graph *graph;
	guint count;	    /* Of nodes visited. */
	gint32 *number;	    /* Each node's place in `preorder`, or -1. */
	gint32 *parent;	    /* Or -1. */
	guint32 *preorder;  /* Nodes. */
	guint32 *postorder; /* Nodes. */
	guint32 *next_edge;
} GraphSearch;

GraphSearch *graph_search_create(const Graph *graph);
void graph_search_destroy(GraphSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GraphSearch, graph_search_destroy)
void graph_search_visit(GraphSearch *search, guint root);

/* For each node, whether a path leads there from the root. The caller frees it. */
bool *graph_find_reached(const Graph *graph, guint root);

/* For each node, one node that stands for its strongly connected component. The caller frees it. */
guint32 *graph_find_components(guint node_count, const GArray *edges);

/* Each node's immediate dominator; -1 for the root and what it does not reach. The caller frees it.
 */
gint32 *graph_find_dominators(const Graph *successors, const Graph *predecessors, guint root);
