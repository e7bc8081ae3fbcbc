#include "analyze/flow/forest.h"

/* Loops are found from the leaves of the dominator tree up. Each collapses into one of its nodes,
 * so that an edge is walked by few loops however deep they nest. */
typedef struct {
	guint32 set; /* Union-find: towards the node that stands for its outermost loop so far. */
	gint32 loop; /* The loop that it stands for, or -1. */
	gint32 next_entry; /* Another entry of the irreducible loop that it stands for, or -1. */
	guint32 depth;	   /* In the dominator tree. */
	guint32 size;	   /* Of its subtree. */
} Member;

typedef struct {
	Forest *forest;
	const Graph *predecessors;
	const Graph *children;	 /* The dominator tree. */
	const GraphSearch *tree; /* A search of it. */
	Member *members;
	GArray *pending; /* Nodes that reach the loop being gathered. */
} Builder;

static bool dominates(const Builder *builder, guint above, guint node)
{
	return (guint)(builder->tree->number[node] - builder->tree->number[above]) <
	       builder->members[above].size;
}

static guint find_set(Member *members, guint node)
{
	while (members[node].set != node) {
		members[node].set = members[members[node].set].set;
		node = members[node].set;
	}
	return node;
}

static void measure_tree(Builder *builder)
{
	const GraphSearch *tree = builder->tree;

	for (guint i = 1; i < tree->count; i++) {
		guint node = tree->preorder[i];

		builder->members[node].depth = builder->members[tree->parent[node]].depth + 1;
	}
	for (guint i = tree->count - 1; i > 0; i--) {
		guint node = tree->preorder[i];

		builder->members[tree->parent[node]].size += builder->members[node].size;
	}
}

/* The edges between siblings in the dominator tree: one for each edge from the subtree of one to
 * the other. Their cycles are the irreducible loops. `sources` gets each edge's real start. */
static GArray *find_sibling_edges(const Builder *builder, const Graph *successors, GArray *sources)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autofree guint32 *path = g_new0(guint32, successors->node_count);

	for (guint i = 0; i < builder->tree->count; i++) {
		guint from = builder->tree->preorder[i];

		path[builder->members[from].depth] = from;
		for (guint edge = successors->first[from]; edge < successors->first[from + 1];
		     edge++) {
			guint to = successors->targets[edge];

			if (builder->tree->parent[to] == (gint)from || dominates(builder, to, from))
				continue;
			edges_add(edges, path[builder->members[to].depth], to);
			g_array_append_val(sources, from);
		}
	}
	return edges;
}

static gint add_loop(Builder *builder, guint header, bool is_irreducible)
{
	ForestLoop loop = { -1, header, is_irreducible };

	g_array_append_val(builder->forest->loops, loop);
	return (gint)builder->forest->loops->len - 1;
}

static void adopt(Builder *builder, guint node, gint loop)
{
	Member *member = &builder->members[node];

	if (member->loop < 0)
		builder->forest->innermost[node] = loop;
	else
		g_array_index(builder->forest->loops, ForestLoop, member->loop).parent = loop;
	member->loop = loop;
}

/* Collapses into the header all that lies between it and the pending nodes. */
static void gather(Builder *builder, guint header)
{
	const Graph *predecessors = builder->predecessors;
	Member *members = builder->members;
	GArray *pending = builder->pending;

	while (pending->len) {
		guint node = find_set(members, g_array_index(pending, guint32, pending->len - 1));

		g_array_set_size(pending, pending->len - 1);
		if (node == header)
			continue;
		adopt(builder, node, members[header].loop);
		members[node].set = header;
		for (gint entry = (gint)node; entry >= 0; entry = members[entry].next_entry)
			g_array_append_vals(
				pending, predecessors->targets + predecessors->first[entry],
				predecessors->first[entry + 1] - predecessors->first[entry]);
	}
}

static void find_natural_loop(Builder *builder, guint header)
{
	const Graph *predecessors = builder->predecessors;

	for (guint edge = predecessors->first[header]; edge < predecessors->first[header + 1];
	     edge++)
		if (dominates(builder, header, predecessors->targets[edge]))
			g_array_append_val(builder->pending, predecessors->targets[edge]);
	if (builder->pending->len == 0)
		return;
	adopt(builder, header, add_loop(builder, header, false));
	gather(builder, header);
}

/* `cycles` leads from the node that stands for a cycle of siblings to the edges on it. */
static void find_irreducible_loop(Builder *builder, guint header, const Graph *cycles,
				  const GArray *edges, const GArray *sources)
{
	Member *members = builder->members;

	if (cycles->first[header] == cycles->first[header + 1])
		return;
	gint loop = add_loop(builder, header, true);
	guint32 *lowest = &g_array_index(builder->forest->loops, ForestLoop, loop).header;

	adopt(builder, header, loop);
	for (guint i = cycles->first[header]; i < cycles->first[header + 1]; i++) {
		guint entry = g_array_index(edges, Edge, cycles->targets[i]).to;

		g_array_append_val(builder->pending,
				   g_array_index(sources, guint32, cycles->targets[i]));
		if (find_set(members, entry) == header)
			continue;
		adopt(builder, entry, loop);
		members[entry].set = header;
		members[entry].next_entry = members[header].next_entry;
		members[header].next_entry = (gint32)entry;
		*lowest = MIN(*lowest, entry);
	}
	gather(builder, header);
}

static Graph *group_by_cycle(guint node_count, const GArray *edges)
{
	g_autofree guint32 *components = graph_find_components(node_count, edges);
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint i = 0; i < edges->len; i++) {
		Edge edge = g_array_index(edges, Edge, i);

		if (components[edge.from] == components[edge.to])
			edges_add(groups, components[edge.to], i);
	}
	return graph_create(node_count, groups);
}

static void find_loops(Builder *builder, const Graph *successors)
{
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(guint32));
	g_autoptr(GArray) edges = find_sibling_edges(builder, successors, sources);
	g_autoptr(Graph) cycles = group_by_cycle(successors->node_count, edges);
	const Graph *children = builder->children;

	for (guint i = 0; i < builder->tree->count; i++) {
		guint node = builder->tree->postorder[i];

		for (guint edge = children->first[node]; edge < children->first[node + 1]; edge++)
			find_irreducible_loop(builder, children->targets[edge], cycles, edges,
					      sources);
		find_natural_loop(builder, node);
	}
}

static Graph *create_dominator_tree(const Graph *successors, const Graph *predecessors, guint root)
{
	g_autofree gint32 *dominators = graph_find_dominators(successors, predecessors, root);
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint node = 0; node < successors->node_count; node++)
		if (dominators[node] >= 0)
			edges_add(edges, dominators[node], node);
	return graph_create(successors->node_count, edges);
}

Forest *forest_create(guint node_count, const GArray *edges, guint root)
{
	g_autoptr(Graph) successors = graph_create(node_count, edges);
	g_autoptr(Graph) predecessors = graph_create_reversed(node_count, edges);
	g_autoptr(Graph) children = create_dominator_tree(successors, predecessors, root);
	g_autoptr(GraphSearch) tree = graph_search_create(children);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint32));
	g_autofree Member *members = g_new0(Member, node_count);
	Forest *forest = g_new(Forest, 1);
	Builder builder = { forest, predecessors, children, tree, members, pending };

	forest->loops = g_array_new(FALSE, FALSE, sizeof(ForestLoop));
	forest->innermost = g_new(gint32, node_count);
	for (guint node = 0; node < node_count; node++) {
		members[node] = (Member){ .set = node, .loop = -1, .next_entry = -1, .size = 1 };
		forest->innermost[node] = -1;
	}
	graph_search_visit(tree, root);
	measure_tree(&builder);
	find_loops(&builder, successors);
	return forest;
}

void forest_destroy(Forest *forest)
{
	g_array_unref(forest->loops);
	g_free(forest->innermost);
	g_free(forest);
}
