#include "analyze/paths/paths_graph.h"

#include "base/compare.h"

#define MAX_PATH_COUNT 1e300
#define HEADER 1

typedef struct {
	guint from, to;
} Edge;

/* The nodes in the order of their discovery: the end, the header, and then the rest. */
typedef struct {
	const Function *function;
	guint loop;
	GArray *nodes;	      /* IterationNode, whose successors are in `edges`. */
	GArray *edges;	      /* Edge. */
	GArray *queue;	      /* guint32 block indexes. */
	GHashTable *of_block; /* block -> node */
	GHashTable *of_loop;  /* inner loop -> node */
} Draft;

static guint add_node(Draft *draft, gint block)
{
	IterationNode node = { .block = block };

	g_array_append_val(draft->nodes, node);
	return draft->nodes->len - 1;
}

static guint node_of_inner_loop(Draft *draft, gint inner)
{
	while (function_loop(draft->function, inner)->parent != (gint)draft->loop)
		inner = function_loop(draft->function, inner)->parent;
	guint node = GPOINTER_TO_UINT(g_hash_table_lookup(draft->of_loop, GINT_TO_POINTER(inner)));

	if (!node) {
		node = add_node(draft, NO_INDEX);
		g_hash_table_insert(draft->of_loop, GINT_TO_POINTER(inner), GUINT_TO_POINTER(node));
	}
	return node;
}

/* Queues a block that is met for the first time. */
static guint node_of_block(Draft *draft, guint32 block)
{
	gpointer key = GUINT_TO_POINTER(block);
	guint node = GPOINTER_TO_UINT(g_hash_table_lookup(draft->of_block, key));
	gint loop = function_block(draft->function, block)->loop;

	if (node)
		return node;
	node = loop == (gint)draft->loop ? add_node(draft, (gint)block)
					 : node_of_inner_loop(draft, loop);
	g_hash_table_insert(draft->of_block, key, GUINT_TO_POINTER(node));
	g_array_append_val(draft->queue, block);
	return node;
}

static void visit_block(Draft *draft, guint32 index, const double *weights)
{
	const Function *function = draft->function;
	const Block *block = function_block(function, index);
	guint from = node_of_block(draft, index);
	IterationNode *node = &g_array_index(draft->nodes, IterationNode, from);

	node->instructions += block->instruction_count;
	node->weight += weights ? weights[index] : 0;
	for (guint i = 0; i < block->successor_count; i++) {
		guint next = function_successor(function, block, i);
		Edge edge = { from, ITERATION_END };

		if (!function_loop_contains(function, draft->loop,
					    function_block(function, next)->loop))
			continue;
		if (next != function_loop(function, draft->loop)->header)
			edge.to = node_of_block(draft, next);
		if (edge.to != from)
			g_array_append_val(draft->edges, edge);
	}
}

static gint compare_edges(gconstpointer a, gconstpointer b)
{
	const Edge *left = a;
	const Edge *right = b;

	if (left->from != right->from)
		return left->from < right->from ? -1 : 1;
	return COMPARE(left->to, right->to);
}

/* Drops repeated edges, and tells each node where its own are. */
static void index_edges(Draft *draft)
{
	Edge *edges = (Edge *)draft->edges->data;
	guint count = 0;

	g_array_sort(draft->edges, compare_edges);
	for (guint i = 0; i < draft->edges->len; i++) {
		IterationNode *node = &g_array_index(draft->nodes, IterationNode, edges[i].from);

		if (count && compare_edges(&edges[count - 1], &edges[i]) == 0)
			continue;
		if (node->successor_count++ == 0)
			node->first_successor = count;
		edges[count++] = edges[i];
	}
}

typedef struct {
	bool is_seen;
	guint next_edge;
	guint number; /* In the finished graph, plus 1; 0 until then, or if it leads nowhere. */
} Visit;

/* An edge to a node that has no number yet would close a cycle, and is left out. */
static void finish_node(IterationGraph *graph, const Draft *draft, Visit *visits, guint index)
{
	const IterationNode *last = &graph->nodes[graph->node_count - 1];
	const IterationNode *drafted = &g_array_index(draft->nodes, IterationNode, index);
	IterationNode node = *drafted;

	node.first_successor = last->first_successor + last->successor_count;
	node.successor_count = 0;
	for (guint i = 0; i < drafted->successor_count; i++) {
		Edge edge = g_array_index(draft->edges, Edge, drafted->first_successor + i);
		guint number = visits[edge.to].number;

		if (!number)
			continue;
		graph->successors[node.first_successor + node.successor_count++] = number - 1;
		node.path_count += graph->nodes[number - 1].path_count;
	}
	node.path_count = MIN(node.path_count, MAX_PATH_COUNT);
	if (node.successor_count) {
		graph->nodes[graph->node_count++] = node;
		visits[index].number = graph->node_count;
	}
}

static void order_nodes(IterationGraph *graph, const Draft *draft)
{
	g_autofree Visit *visits = g_new0(Visit, draft->nodes->len);
	g_autofree guint *stack = g_new(guint, draft->nodes->len);
	guint depth = 0;

	graph->nodes = g_new(IterationNode, draft->nodes->len);
	graph->successors = g_new(guint, draft->edges->len);
	graph->nodes[graph->node_count++] = (IterationNode){ .block = NO_INDEX, .path_count = 1 };
	visits[ITERATION_END] = (Visit){ .is_seen = true, .number = 1 };
	visits[HEADER].is_seen = true;
	stack[depth++] = HEADER;
	while (depth) {
		guint index = stack[depth - 1];
		const IterationNode *node = &g_array_index(draft->nodes, IterationNode, index);

		if (visits[index].next_edge == node->successor_count) {
			finish_node(graph, draft, visits, index);
			depth--;
			continue;
		}
		guint edge = node->first_successor + visits[index].next_edge++;
		guint next = g_array_index(draft->edges, Edge, edge).to;

		if (!visits[next].is_seen) {
			visits[next].is_seen = true;
			stack[depth++] = next;
		}
	}
	if (!visits[HEADER].number)
		graph->node_count = 0;
}

void iteration_graph_init(IterationGraph *graph, const Function *function, guint loop,
			  const double *weights)
{
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(IterationNode));
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint32));
	g_autoptr(GHashTable) of_block = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) of_loop = g_hash_table_new(NULL, NULL);
	Draft draft = { function, loop, nodes, edges, queue, of_block, of_loop };
	guint header = function_loop(function, loop)->header;

	*graph = (IterationGraph){ 0 };
	if (!function_loop_holds_block(function, loop, header))
		return;
	add_node(&draft, NO_INDEX);
	node_of_block(&draft, header);
	for (guint i = 0; i < queue->len; i++)
		visit_block(&draft, g_array_index(queue, guint32, i), weights);
	index_edges(&draft);
	order_nodes(graph, &draft);
}

void iteration_graph_deinit(IterationGraph *graph)
{
	g_free(graph->nodes);
	g_free(graph->successors);
}
