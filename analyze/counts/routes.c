#include "analyze/counts/routes.h"

#include "base/ids.h"

#define LEAVES (BLOCK_RETURNS | BLOCK_TAIL_CALLS | BLOCK_UNRESOLVED_JUMP)

static GArray *list_edges(const Function *code, const GArray *avoided)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autoptr(Ids) left_out = ids_create();
	guint outside = code->blocks->len;
	guint id = 0;

	for (guint i = 0; avoided && i < avoided->len; i++)
		ids_add(left_out, g_array_index(avoided, Edge, i).from,
			g_array_index(avoided, Edge, i).to, &id);
	edges_add(edges, outside, (guint)MAX(function_find_block(code, code->entry), 0));
	for (guint i = 0; i < outside; i++) {
		const Block *block = function_block(code, i);

		for (guint j = 0; j < block->successor_count; j++)
			if (!avoided ||
			    ids_find(left_out, i, function_successor(code, block, j)) < 0)
				edges_add(edges, i, function_successor(code, block, j));
		if (block->flags & LEAVES)
			edges_add(edges, i, outside);
	}
	return edges;
}

/* For each block, whether a search from the outside finds it. Frees the graph. */
static bool *find_reached(Graph *graph)
{
	bool *reached = graph_find_reached(graph, graph->node_count - 1);

	graph_destroy(graph);
	return reached;
}

bool *routes_find_returning(const Function *code)
{
	g_autoptr(GArray) edges = list_edges(code, NULL);

	return find_reached(graph_create_reversed(code->blocks->len + 1, edges));
}

static bool has_run(const FunctionCensus *function, guint block)
{
	gint loop = function_block(function->code, block)->loop;

	return function->time[block].samples > 0 || function->instructions[block].samples > 0 ||
	       (loop != NO_INDEX && function_loop(function->code, (guint)loop)->header == block &&
		function->loops[loop].total.samples > 0);
}

static bool reaches_all_that_ran(const FunctionCensus *function, const GArray *edges)
{
	guint outside = function->code->blocks->len;
	g_autofree bool *reached = find_reached(graph_create(outside + 1, edges));

	for (guint i = 0; i < outside; i++)
		if (!reached[i] && has_run(function, i))
			return false;
	return true;
}

/* Handlers and the targets of unresolved jumps are entered from we know not where, and a block
 * that leads nowhere still ends. */
static void tie_loose_ends(const Function *code, GArray *edges, bool entries)
{
	guint outside = code->blocks->len;
	g_autofree bool *is_entered = g_new0(bool, outside + 1);
	g_autofree bool *is_left = g_new0(bool, outside + 1);

	for (guint i = 0; i < edges->len; i++) {
		is_left[g_array_index(edges, Edge, i).from] = true;
		is_entered[g_array_index(edges, Edge, i).to] = true;
	}
	for (guint i = 0; i < outside; i++) {
		if (function_block(code, i)->flags & BLOCK_PADDING)
			continue;
		if (!is_entered[i] && entries)
			edges_add(edges, outside, i);
		if (!is_left[i] && (is_entered[i] || entries))
			edges_add(edges, i, outside);
	}
}

GArray *routes_find_all(const Function *code)
{
	GArray *edges = list_edges(code, NULL);

	tie_loose_ends(code, edges, true);
	return edges;
}

static bool has_unresolved_jump(const Function *code)
{
	for (guint i = 0; i < code->blocks->len; i++)
		if (function_block(code, i)->flags & BLOCK_UNRESOLVED_JUMP)
			return true;
	return false;
}

/* Keeps the edges that a call can reach, but not those that give up the chance to return. */
static void drop_cold_edges(const FunctionCensus *function, GArray *edges)
{
	guint node_count = function->code->blocks->len + 1;
	g_autofree bool *returns = find_reached(graph_create_reversed(node_count, edges));
	bool ran_without_return = false;
	guint kept = 1;

	for (guint i = 0; i + 1 < node_count; i++)
		ran_without_return |= !returns[i] && has_run(function, i);
	for (guint i = 1; i < edges->len; i++) {
		Edge edge = g_array_index(edges, Edge, i);

		if (ran_without_return || returns[edge.to] || !returns[edge.from])
			g_array_index(edges, Edge, kept++) = edge;
	}
	g_array_set_size(edges, kept);

	g_autofree bool *reached = find_reached(graph_create(node_count, edges));
	kept = 0;
	for (guint i = 0; i < edges->len; i++)
		if (reached[g_array_index(edges, Edge, i).from])
			g_array_index(edges, Edge, kept++) = g_array_index(edges, Edge, i);
	g_array_set_size(edges, kept);
}

/* Marks the unreached blocks that lead, through others of their kind, to one that has run. */
static bool *find_needed(const FunctionCensus *function, const bool *reached)
{
	guint outside = function->code->blocks->len;
	g_autoptr(GArray) all = list_edges(function->code, NULL);
	g_autoptr(GArray) among = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint i = 0; i < all->len; i++) {
		Edge edge = g_array_index(all, Edge, i);

		if (!reached[edge.from] && !reached[edge.to])
			g_array_append_val(among, edge);
	}
	for (guint i = 0; i < outside; i++)
		if (!reached[i] && has_run(function, i))
			edges_add(among, i, outside);
	return find_reached(graph_create_reversed(outside + 1, among));
}

/* An edge that leads to samples was taken, even if the registers never showed it. */
static GArray *believe_avoided(const FunctionCensus *function, const GArray *avoided)
{
	g_autoptr(GArray) edges = list_edges(function->code, avoided);
	g_autofree bool *reached =
		find_reached(graph_create(function->code->blocks->len + 1, edges));
	g_autofree bool *needed = find_needed(function, reached);
	GArray *believed = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint i = 0; i < avoided->len; i++)
		if (!needed[g_array_index(avoided, Edge, i).to])
			g_array_append_val(believed, g_array_index(avoided, Edge, i));
	return believed;
}

GArray *routes_find(const FunctionCensus *function, const GArray *avoided)
{
	const Function *code = function->code;
	g_autoptr(GArray) believed = avoided ? believe_avoided(function, avoided) : NULL;
	g_autoptr(GArray) edges = list_edges(code, believed);

	if (has_unresolved_jump(code) || !reaches_all_that_ran(function, edges))
		return routes_find_all(code);
	drop_cold_edges(function, edges);
	tie_loose_ends(code, edges, false);
	return g_steal_pointer(&edges);
}

static bool finds_way_round(const Function *code, gint loop, const bool *avoided, const bool *exits)
{
	guint start = loop == NO_INDEX ? (guint)MAX(function_find_block(code, code->entry), 0)
				       : function_loop(code, (guint)loop)->header;
	g_autofree bool *seen = g_memdup2(avoided, code->blocks->len * sizeof(bool));
	g_autofree guint *stack = g_new(guint, code->blocks->len + 1);
	guint depth = 0;

	if (!avoided[start])
		stack[depth++] = start;
	seen[start] = true;
	while (depth > 0) {
		const Block *at = function_block(code, stack[--depth]);

		if (loop == NO_INDEX && at->flags & (BLOCK_RETURNS | BLOCK_TAIL_CALLS))
			return true;
		for (guint i = 0; i < at->successor_count; i++) {
			guint next = function_successor(code, at, i);

			if (loop != NO_INDEX &&
			    (next == start ||
			     (exits && exits[next] &&
			      !function_loop_holds_block(code, (guint)loop, next))))
				return true;
			if (!seen[next] && (loop == NO_INDEX ||
					    function_loop_holds_block(code, (guint)loop, next)))
				stack[depth++] = next;
			seen[next] = true;
		}
	}
	return false;
}

bool routes_can_avoid(const Function *code, gint loop, const bool *avoided)
{
	return finds_way_round(code, loop, avoided, NULL);
}

bool routes_always_pass(const Function *code, guint block)
{
	g_autofree bool *avoided = g_new0(bool, code->blocks->len);
	g_autofree bool *returning = routes_find_returning(code);

	/* Within an endless loop, no way out leads to a return, and none is colder than another. */
	if (!returning[block])
		memset(returning, true, code->blocks->len * sizeof(bool));
	avoided[block] = true;
	return !finds_way_round(code, function_block(code, block)->loop, avoided, returning);
}
