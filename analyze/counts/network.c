#include "analyze/counts/network.h"

#include "analyze/flow/graph.h"
#include "base/ids.h"

/* A block is an arc from its start, node 2B, to its end, 2B + 1. The outside is a single node. */
typedef struct {
	guint from;
	guint to;
	guint64 flow;
} Arc;

typedef struct {
	guint leader;
	guint tree_degree;
	guint tree_arcs; /* Their indexes, XORed: once only one is left, its own. */
	guint64 surplus;
} Node;

static guint find_leader(Node *nodes, guint node)
{
	while (nodes[node].leader != node)
		node = nodes[node].leader = nodes[nodes[node].leader].leader;
	return node;
}

static guint64 scramble(guint64 number)
{
	for (guint round = 0; round < 3; round++)
		number = ((number ^ number >> 31) + 1) * 0x9e3779b97f4a7c15;
	return number;
}

static void send(Node *nodes, Arc *arc, guint64 flow)
{
	arc->flow = flow;
	nodes[arc->from].surplus -= flow;
	nodes[arc->to].surplus += flow;
}

static void link_in_tree(Node *nodes, const Arc *arc, guint index, gint change)
{
	nodes[arc->from].tree_degree += change;
	nodes[arc->to].tree_degree += change;
	nodes[arc->from].tree_arcs ^= index;
	nodes[arc->to].tree_arcs ^= index;
}

/* Sends an arbitrary amount round each cycle; the arcs of a spanning tree take what balances it.
 * Two arcs then carry the same only if they would under any flow. */
static void circulate(Arc *arcs, guint arc_count, guint node_count)
{
	g_autofree Node *nodes = g_new0(Node, node_count);

	for (guint i = 0; i < node_count; i++)
		nodes[i].leader = i;
	for (guint i = 0; i < arc_count; i++) {
		guint from = find_leader(nodes, arcs[i].from);
		guint to = find_leader(nodes, arcs[i].to);

		nodes[from].leader = to;
		if (from == to)
			send(nodes, &arcs[i], scramble(i));
		else
			link_in_tree(nodes, &arcs[i], i, 1);
	}
	for (guint i = 0; i < node_count; i++) {
		for (guint leaf = i; nodes[leaf].tree_degree == 1;) {
			guint index = nodes[leaf].tree_arcs;
			Arc *arc = &arcs[index];

			send(nodes, arc,
			     arc->from == leaf ? nodes[leaf].surplus : -nodes[leaf].surplus);
			link_in_tree(nodes, arc, index, -1);
			leaf = arc->from == leaf ? arc->to : arc->from;
		}
	}
}

typedef struct {
	Solver *solver;
	const Function *code;
	const GArray *routes;
	Arc *arcs; /* The routes, and then the blocks. */
	Ids *flows;
	gint first_count;
	/* Edges from a group to the routes in it. Each block and then each loop has two groups:
	 * what enters it, and what leaves. */
	GArray *groups;
	GArray *parts; /* Of the sum at hand. */
} Builder;

static gint count_of(Builder *builder, guint64 flow)
{
	guint id = 0;

	if (flow == 0)
		return NO_INDEX;
	if (ids_add(builder->flows, flow, 0, &id))
		builder->first_count = (gint)(solver_add_count(builder->solver) - id);
	return builder->first_count + (gint)id;
}

static gint loop_of(const Function *code, guint block)
{
	return block < code->blocks->len ? function_block(code, block)->loop : NO_INDEX;
}

static void group_route(Builder *builder, guint index)
{
	const Function *code = builder->code;
	Edge route = g_array_index(builder->routes, Edge, index);
	guint block_count = code->blocks->len;
	gint entered = loop_of(code, route.to);
	gint left = loop_of(code, route.from);

	if (route.to < block_count)
		edges_add(builder->groups, 2 * route.to, index);
	if (route.from < block_count)
		edges_add(builder->groups, 2 * route.from + 1, index);
	/* In preorder, the later of two loops cannot hold the other. */
	while (entered != left) {
		gint *inner = entered > left ? &entered : &left;

		edges_add(builder->groups, 2 * (block_count + *inner) + (inner == &left), index);
		*inner = function_loop(code, (guint)*inner)->parent;
	}
}

/* Returns the count that is the sum of a group's routes. */
static gint add_sum(Builder *builder, const Graph *groups, guint group)
{
	GArray *parts = g_array_set_size(builder->parts, 0);
	guint64 flow = 0;

	for (guint i = groups->first[group]; i < groups->first[group + 1]; i++) {
		const Arc *arc = &builder->arcs[groups->targets[i]];
		gint part = count_of(builder, arc->flow);

		flow += arc->flow;
		if (part != NO_INDEX)
			g_array_append_val(parts, part);
	}

	gint total = count_of(builder, flow);
	solver_add_sum(builder->solver, total, parts, 0);
	return total;
}

static Arc *create_arcs(guint block_count, const GArray *routes)
{
	Arc *arcs = g_new0(Arc, routes->len + block_count);

	for (guint i = 0; i < routes->len; i++) {
		Edge route = g_array_index(routes, Edge, i);

		arcs[i] = (Arc){ 2 * route.from + (route.from < block_count), 2 * route.to, 0 };
	}
	for (guint i = 0; i < block_count; i++)
		arcs[routes->len + i] = (Arc){ 2 * i, 2 * i + 1, 0 };
	circulate(arcs, routes->len + block_count, 2 * block_count + 1);
	return arcs;
}

void network_init(Network *network, Solver *solver, const Function *code, const GArray *routes)
{
	guint block_count = code->blocks->len;
	guint part_count = block_count + code->loops->len;
	g_autofree Arc *arcs = create_arcs(block_count, routes);
	g_autoptr(Ids) flows = ids_create();
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(gint));
	Builder builder = { solver, code, routes, arcs, flows, 0, members, parts };

	for (guint i = 0; i < routes->len; i++)
		group_route(&builder, i);

	g_autoptr(Graph) groups = graph_create(2 * part_count, members);
	network->calls = count_of(&builder, arcs[0].flow);
	network->blocks = g_new(gint, part_count);
	network->entries = network->blocks + block_count;
	for (guint i = 0; i < part_count; i++) {
		network->blocks[i] = add_sum(&builder, groups, 2 * i);
		add_sum(&builder, groups, 2 * i + 1);
	}
}

void network_deinit(Network *network)
{
	g_free(network->blocks);
}
