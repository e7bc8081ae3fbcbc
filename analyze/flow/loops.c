#include "analyze/flow/loops.h"

#include "analyze/flow/forest.h"

/* The graph has a node for each block, then one for each table. All jumps through a table pass
 * its node, so that a threaded interpreter is one loop, as the `switch` that it stands for is. */
static GArray *list_edges(const Function *function, const gint32 *tables, guint table_count)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autofree bool *is_listed = g_new0(bool, table_count + 1);

	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);
		guint from = i;

		if (tables[i] != NO_INDEX) {
			from = function->blocks->len + tables[i];
			edges_add(edges, i, from);
			if (is_listed[tables[i]])
				continue;
			is_listed[tables[i]] = true;
		}
		for (guint j = 0; j < block->successor_count; j++)
			edges_add(edges, from, function_successor(function, block, j));
	}
	return edges;
}

/* Hangs the entry, and all that it does not reach, from a root. Edges from such code back into
 * what was reached before are left out, or a `catch` in a loop would make it look irreducible. */
static GArray *root_edges(const GArray *edges, guint root, guint entry)
{
	g_autoptr(Graph) successors = graph_create(root, edges);
	g_autoptr(Graph) predecessors = graph_create_reversed(root, edges);
	g_autoptr(GraphSearch) search = graph_search_create(successors);
	GArray *rooted = g_array_sized_new(FALSE, FALSE, sizeof(Edge), edges->len + 1);

	/* The entry, then nodes that nothing leads to, then cycles that nothing leads to. */
	for (guint turn = 0; turn <= 2 * root; turn++) {
		guint start = turn == 0 ? entry : (turn - 1) % root;
		guint first = search->count;
		bool is_led_to = predecessors->first[start] < predecessors->first[start + 1];

		if (search->number[start] >= 0 || (turn > 0 && turn <= root && is_led_to))
			continue;
		graph_search_visit(search, start);
		edges_add(rooted, root, start);
		for (guint i = first; i < search->count; i++) {
			guint from = search->preorder[i];

			for (guint j = successors->first[from]; j < successors->first[from + 1];
			     j++)
				if (search->number[successors->targets[j]] >= (gint)first)
					edges_add(rooted, from, successors->targets[j]);
		}
	}
	return rooted;
}

static const ForestLoop *forest_loop(const Forest *forest, guint index)
{
	return &g_array_index(forest->loops, ForestLoop, index);
}

/* A tree of the loops under one more node, siblings in the order of their headers. */
static Graph *create_loop_tree(const Forest *forest, guint node_count)
{
	g_autoptr(GArray) headers = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	guint count = forest->loops->len;

	for (guint i = 0; i < count; i++)
		edges_add(headers, forest_loop(forest, i)->header, i);
	g_autoptr(Graph) by_header = graph_create(node_count, headers);

	for (guint i = 0; i < count; i++) {
		gint parent = forest_loop(forest, by_header->targets[i])->parent;

		edges_add(edges, parent < 0 ? count : (guint)parent, by_header->targets[i]);
	}
	return graph_create(count + 1, edges);
}

static void copy_forest(Function *function, const Forest *forest, guint node_count)
{
	g_autoptr(Graph) tree = create_loop_tree(forest, node_count);
	g_autoptr(GraphSearch) order = graph_search_create(tree);

	graph_search_visit(order, forest->loops->len);
	for (guint i = 1; i < order->count; i++) {
		const ForestLoop *found = forest_loop(forest, order->preorder[i]);
		Loop loop = { .parent = order->number[order->parent[order->preorder[i]]] - 1,
			      .header = found->header,
			      .statement = NO_INDEX,
			      .irreducible = found->is_irreducible };

		g_array_append_val(function->loops, loop);
	}
	for (guint i = 0; i < function->blocks->len; i++)
		if (forest->innermost[i] >= 0)
			g_array_index(function->blocks, Block, i).loop =
				order->number[forest->innermost[i]] - 1;
}

/* Flags the blocks that an edge from outside their loop leads to. */
static void mark_entries(Function *function, const bool *is_reached)
{
	g_autofree guint32 *ends = function_find_loop_ends(function);

	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *from = function_block(function, i);

		for (guint j = 0; j < from->successor_count; j++) {
			guint index = function_successor(function, from, j);
			Block *to = &g_array_index(function->blocks, Block, index);

			if (to->loop != NO_INDEX && is_reached[i] == is_reached[index] &&
			    (from->loop < to->loop || from->loop >= (gint)ends[to->loop]))
				to->flags |= BLOCK_LOOP_ENTRY;
		}
	}
}

/* Some loops were found at a table's node, or at the header of a loop inside them. They take a
 * block of their own, an entry if they have one. */
static void settle_headers(Function *function)
{
	guint block_count = function->blocks->len;
	g_autofree guint *entry_counts = g_new0(guint, function->loops->len + 1);

	for (guint pass = 0; pass < 2; pass++) {
		for (guint i = 0; i < block_count; i++) {
			const Block *block = function_block(function, i);

			if (block->loop == NO_INDEX ||
			    (pass == 0 && !(block->flags & BLOCK_LOOP_ENTRY)))
				continue;
			Loop *loop = &g_array_index(function->loops, Loop, block->loop);

			if (pass == 0 && ++entry_counts[block->loop] > 1)
				loop->irreducible = true;
			if (loop->header >= block_count ||
			    function_block(function, loop->header)->loop != block->loop ||
			    (pass == 0 && entry_counts[block->loop] == 1 && loop->irreducible))
				loop->header = i;
		}
	}
	for (guint i = function->loops->len; i-- > 0;) {
		Loop *loop = &g_array_index(function->loops, Loop, i);

		/* With no block of its own, it has a loop inside it. */
		if (loop->header >= block_count)
			loop->header = function_loop(function, i + 1)->header;
		if (!loop->irreducible)
			g_array_index(function->blocks, Block, loop->header).flags |=
				BLOCK_LOOP_ENTRY;
	}
}

/* Every cycle has an edge that does not go forward. */
static bool may_have_cycle(const Function *function)
{
	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);

		for (guint j = 0; j < block->successor_count; j++)
			if (function_successor(function, block, j) <= i)
				return true;
	}
	return false;
}

void loops_find(Function *function, const gint32 *tables, guint table_count)
{
	if (!may_have_cycle(function))
		return;
	guint root = function->blocks->len + table_count;
	gint entry = function_find_block(function, function->entry);
	g_autoptr(GArray) edges = list_edges(function, tables, table_count);
	g_autoptr(GArray) rooted = root_edges(edges, root, MAX(entry, 0));
	g_autoptr(Forest) forest = forest_create(root + 1, rooted, root);

	if (forest->loops->len == 0)
		return;
	g_autoptr(Graph) from_entry = graph_create(root, edges);
	g_autofree bool *is_reached = graph_find_reached(from_entry, MAX(entry, 0));

	copy_forest(function, forest, root);
	mark_entries(function, is_reached);
	settle_headers(function);
}
