/* analyze/model/graph.h
 *
 * A path as a dependence graph. Each instruction is up to three nodes, in this order: its load,
 * its work, and its store. So a register input of a load-and-add does not wait for the load.
 */
#pragma once

#include "analyze/model/decoder.h"
#include "analyze/streams/streams.h"

typedef struct {
	guint from;	/* a node */
	guint distance; /* in iterations; if 0, `from` comes earlier in the path */
	guint delay;	/* cycles beyond the latency of `from` */
	bool through_memory;
} Edge;

typedef enum {
	NODE_LOAD,
	NODE_EXECUTE,
	NODE_STORE,
} NodeKind;

typedef struct {
	NodeKind kind;
	guint instruction;
	Stage stage;
	guint latency;
	guint blocking_cycles; /* for which a load that waits on a store holds up others like it */
	guint crowding_delay;  /* beyond the latency, while the vector scheduler is full */
	/* For an access: where it starts in a cache line, how that moves, and its size. */
	guint8 line_offset, line_step, size_bytes;
	bool has_third_source;	      /* of vectors */
	bool changes_line;	      /* a store, to another line than the store before it */
	guint first_edge, edge_count; /* those that lead to it */
} Node;

typedef struct {
	Operation operation; /* after fusion with its neighbour */
	guint first_node, node_count;
	bool is_taken_branch;
	guint fetch_cycles; /* for the lines of code that it is the first to need */
} Step;

typedef struct {
	const Uarch *uarch;
	Step *steps; /* one for each instruction */
	Node *nodes;
	Edge *edges;
	guint step_count, node_count, edge_count;
	Streams *streams;
} Graph;

/* The path is taken to repeat, whether or not it is a loop. */
void graph_init(Graph *graph, const Uarch *uarch, Decoder *decoder, const ModelPath *path);
void graph_deinit(Graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_deinit)
