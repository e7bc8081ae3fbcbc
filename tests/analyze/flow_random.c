/* Dominators, loops and blocks of random input, against their definitions. */
#include <criterion/criterion.h>

#include "analyze/flow/flow.h"
#include "analyze/flow/forest.h"

/* The nodes that `from` reaches by one edge or more, within a set. Sets are bit masks. */
static guint32 reach(const GArray *edges, guint from, guint32 within)
{
	guint32 found = 0;

	for (guint32 before = 1; before != found;) {
		before = found;
		for (guint i = 0; i < edges->len; i++) {
			Edge edge = g_array_index(edges, Edge, i);

			if (edge.from == from || found >> edge.from & 1)
				found |= 1U << edge.to & within;
		}
	}
	return found;
}

static guint32 find_dominated(const GArray *edges, guint count, guint node)
{
	guint32 all = (1U << count) - 1;

	return node == 0 ? all : all & ~(reach(edges, 0, ~(1U << node)) | 1);
}

static guint32 find_members(const Forest *forest, guint count, gint loop)
{
	guint32 members = 0;

	for (guint node = 0; node < count; node++)
		for (gint at = forest->innermost[node]; at >= 0;
		     at = g_array_index(forest->loops, ForestLoop, at).parent)
			members |= (guint32)(at == loop) << node;
	return members;
}

/* The nodes of a set that share a cycle in it with this one. */
static guint32 find_cycle(const GArray *edges, guint count, guint node, guint32 within)
{
	guint32 reached = reach(edges, node, within);
	guint32 cycle = 0;

	for (guint other = 0; other < count; other++)
		if (reached >> other & 1 && reach(edges, other, within) >> node & 1)
			cycle |= 1U << other;
	return cycle;
}

static void check_graph(const GArray *edges, guint count)
{
	g_autoptr(Graph) successors = graph_create(count, edges);
	g_autoptr(Graph) predecessors = graph_create_reversed(count, edges);
	g_autofree gint32 *dominators = graph_find_dominators(successors, predecessors, 0);
	g_autoptr(Forest) forest = forest_create(count, edges, 0);

	for (guint node = 1; node < count; node++) {
		guint32 dominated = 0;
		guint32 found[2] = { 0, 0 };

		for (guint other = 0; other < count; other++)
			for (gint at = (gint)other; at >= 0; at = dominators[at])
				dominated |= (guint32)(at == (gint)node) << other;
		for (guint i = 0; i < forest->loops->len; i++) {
			const ForestLoop *loop = &g_array_index(forest->loops, ForestLoop, i);

			if (loop->header == node)
				found[loop->is_irreducible] = find_members(forest, count, (gint)i);
		}
		guint32 siblings =
			find_dominated(edges, count, dominators[node]) & ~(1U << dominators[node]);

		cr_assert_eq(dominated, find_dominated(edges, count, node));
		cr_assert_eq(found[0], find_cycle(edges, count, node, dominated));
		cr_assert(!found[1] || found[1] == find_cycle(edges, count, node, siblings));
		if (forest->innermost[node] < 0)
			cr_assert_eq(find_cycle(edges, count, node, ~0U), 0);
		else
			cr_assert_neq(find_cycle(edges, count, node, ~0U), 0);
	}
}

Test(flow_random, dominators_and_loops_match_their_definitions)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (guint round = 0; round < 1000; round++) {
		g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
		gint count = g_rand_int_range(random, 2, 16);

		for (gint node = 1; node < count; node++)
			edges_add(edges, g_rand_int_range(random, MAX(0, node - 3), node), node);
		for (gint i = g_rand_int_range(random, 0, count); i > 0; i--) {
			gint from = g_rand_int_range(random, 0, count);

			edges_add(edges, from, g_rand_int_range(random, 0, count));
		}
		check_graph(edges, count);
	}
}

Test(flow_random, a_deep_nest_needs_no_stack)
{
	const guint depth = 200000;
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint i = 0; i < depth; i++) {
		edges_add(edges, i, i + 1);
		edges_add(edges, i + 1, i);
	}
	g_autoptr(Forest) forest = forest_create(depth + 1, edges, 0);

	cr_expect_eq(forest->loops->len, depth);
}

static const guint8 *read_bytes(void *function, ElfVaddr address, gsize *size_bytes)
{
	return function_code(function, address, size_bytes);
}

static bool read_pointer(G_GNUC_UNUSED void *function, ElfVaddr slot, ElfVaddr *value)
{
	value->value = 0x1000 + slot.value % 600;
	return true;
}

static bool callee_returns(G_GNUC_UNUSED void *function, FlowCallee callee)
{
	return callee.address.value % 4;
}

Test(flow_random, blocks_tile_any_bytes)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (guint round = 0; round < 2000; round++) {
		g_autoptr(Function) function = function_create();
		FlowImage image = { function, read_bytes, read_pointer, callee_returns };
		ElfRange range = { { 0x1000 }, g_rand_int_range(random, 1, 512) };
		guint64 next = range.start.value;
		bool is_sound = true;

		function->entry = range.start;
		g_array_append_val(function->ranges, range);
		g_byte_array_set_size(function->code, range.size_bytes);
		for (guint i = 0; i < range.size_bytes; i++)
			function->code->data[i] = g_rand_int(random);
		g_array_unref(flow_analyze(function, &image));
		for (guint i = 0; i < function->blocks->len; i++) {
			is_sound &= function_block(function, i)->address.value == next;
			next += function_block(function, i)->size_bytes;
		}
		for (guint i = 0; i < function->loops->len; i++) {
			const Block *header =
				function_block(function, function_loop(function, i)->header);

			is_sound &= function_loop_contains(function, i, header->loop);
		}
		cr_assert(is_sound && next == range.start.value + range.size_bytes, "round %u",
			  round);
	}
}
