/* cli/view/loop/loop_graph.h
 *
 * A loop's control-flow graph, small enough to draw: each loop inside it is one node.
 */
#pragma once

#include "cli/view/analysis.h"

#define LOOP_GRAPH_MAX_NODES 64

typedef struct {
	const Block *block;    /* For an inner loop, its header. */
	const LoopView *inner; /* NULL for a block of the loop's own. */
	guint instructions;
	Tally time;
	bool exits;
	guint64 successors; /* A bit for each node. */
	guint paths;	    /* A bit for each of the body's paths that runs through it. */
} LoopGraphNode;

typedef struct {
	LoopGraphNode nodes[LOOP_GRAPH_MAX_NODES]; /* The header first. */
	guint node_count;			   /* 0 if not even its hottest path would fit. */
	bool is_partial; /* The loop is too large, so these are the nodes of its hottest paths. */
} LoopGraph;

LoopGraph loop_graph_of(const View *view, const LoopView *loop);
