#include "cli/view/loop/loop_graph.h"

/* The arrays have an element for each block of the function. */
typedef struct {
	const LoopView *loop;
	const Function *code;
	gint *leaders; /* The block that stands for it; NO_INDEX outside the loop. */
	guint *paths;
	gint *nodes; /* Of a leader; NO_INDEX if it is left out. */
} Drawing;

static gint find_leader(const Drawing *drawing, guint block)
{
	const LoopView *around = function_view_loop_of(drawing->loop->function,
						       function_block(drawing->code, block));

	if (around == drawing->loop)
		return (gint)block;
	while (around && around->parent != drawing->loop)
		around = around->parent;
	return around ? (gint)around->loop->header : NO_INDEX;
}

/* A path lists no block of an inner loop: it enters one where its own blocks do not join. */
static void mark_path(const Drawing *drawing, const Path *path, guint bit)
{
	for (guint i = 0; i < path->block_count; i++) {
		const Block *block = function_block(drawing->code, path->blocks[i]);

		drawing->paths[path->blocks[i]] |= bit;
		if (function_block_leads_to(drawing->code, path->blocks[i],
					    path->blocks[(i + 1) % path->block_count]))
			continue;
		for (guint j = 0; j < block->successor_count; j++) {
			gint next = drawing->leaders[function_successor(drawing->code, block, j)];

			if (next != NO_INDEX &&
			    function_block(drawing->code, next)->loop != block->loop)
				drawing->paths[next] |= bit;
		}
	}
}

/* Numbers the leaders on the paths in `wanted`, or all for 0, and returns how many there are. */
static guint number_nodes(const Drawing *drawing, guint wanted)
{
	guint header = drawing->loop->loop->header;
	gint count = 1;

	for (guint i = 0; i < drawing->code->blocks->len; i++) {
		bool is_drawn =
			drawing->leaders[i] == (gint)i && (!wanted || drawing->paths[i] & wanted);

		drawing->nodes[i] = i == header ? 0 : is_drawn ? count++ : NO_INDEX;
	}
	return (guint)count;
}

static gint node_of(const Drawing *drawing, guint block)
{
	return drawing->leaders[block] == NO_INDEX ? NO_INDEX
						   : drawing->nodes[drawing->leaders[block]];
}

static void add_block(const Drawing *drawing, guint index, LoopGraphNode *node)
{
	const Block *block = function_block(drawing->code, index);
	guint leader = (guint)drawing->leaders[index];
	const LoopView *own = function_view_loop_of(drawing->loop->function,
						    function_block(drawing->code, leader));

	node->block = function_block(drawing->code, leader);
	node->inner = own == drawing->loop ? NULL : own;
	node->paths = drawing->paths[leader];
	node->instructions += block->instruction_count;
	for (guint i = 0; i < block->successor_count; i++) {
		guint next = function_successor(drawing->code, block, i);
		gint target = node_of(drawing, next);

		node->exits |= drawing->leaders[next] == NO_INDEX;
		if (target >= 0 && !(node->inner && drawing->leaders[next] == (gint)leader))
			node->successors |= G_GUINT64_CONSTANT(1) << target;
	}
}

static void fill_nodes(const Drawing *drawing, LoopGraph *graph)
{
	const GArray *charges = drawing->loop->function->charges;

	for (guint i = 0; i < drawing->code->blocks->len; i++)
		if (node_of(drawing, i) != NO_INDEX)
			add_block(drawing, i, &graph->nodes[node_of(drawing, i)]);
	for (guint i = 0; i < charges->len; i++) {
		const Charge *charge = &g_array_index(charges, Charge, i);
		gint block = function_find_block(drawing->code, charge->address);

		if (block != NO_INDEX && node_of(drawing, block) != NO_INDEX)
			tally_add(&graph->nodes[node_of(drawing, block)].time, charge->self);
	}
}

LoopGraph loop_graph_of(const View *view, const LoopView *loop)
{
	const BodyView *body = view_loop_body(view, loop);
	const Function *code = loop->function->code;
	g_autofree gint *leaders = g_new0(gint, code->blocks->len);
	g_autofree guint *paths = g_new0(guint, code->blocks->len);
	g_autofree gint *nodes = g_new0(gint, code->blocks->len);
	Drawing drawing = { loop, code, leaders, paths, nodes };
	LoopGraph graph = { 0 };

	for (guint i = 0; i < code->blocks->len; i++)
		leaders[i] = find_leader(&drawing, i);
	for (guint i = 0; i < body->path_count; i++)
		mark_path(&drawing, body->paths[i].route, 1U << i);

	guint count = number_nodes(&drawing, 0);

	graph.is_partial = count > LOOP_GRAPH_MAX_NODES;
	for (guint kept = body->path_count; count > LOOP_GRAPH_MAX_NODES && kept > 0; kept--)
		count = number_nodes(&drawing, (1U << kept) - 1);
	if (count <= LOOP_GRAPH_MAX_NODES &&
	    leaders[loop->loop->header] == (gint)loop->loop->header) {
		graph.node_count = count;
		fill_nodes(&drawing, &graph);
	}
	return graph;
}
