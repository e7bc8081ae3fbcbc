#include "analyze/flow/graph.h"

static Graph *create_graph(guint node_count, const GArray *edges, bool is_reversed)
{
	Graph *graph = g_new(Graph, 1);
	const Edge *edge = (const Edge *)edges->data;

	graph->node_count = node_count;
	graph->first = g_new0(guint32, node_count + 1);
	graph->targets = g_new(guint32, edges->len + 1);
	for (guint i = 0; i < edges->len; i++)
		graph->first[is_reversed ? edge[i].to : edge[i].from]++;
	for (guint node = 0; node < node_count; node++)
		graph->first[node + 1] += graph->first[node];
	for (guint i = edges->len; i-- > 0;) {
		Edge turned = is_reversed ? (Edge){ edge[i].to, edge[i].from } : edge[i];

		graph->targets[--graph->first[turned.from]] = turned.to;
	}
	return graph;
}

Graph *graph_create(guint node_count, const GArray *edges)
{
	return create_graph(node_count, edges, false);
}

Graph *graph_create_reversed(guint node_count, const GArray *edges)
{
	return create_graph(node_count, edges, true);
}

void graph_destroy(Graph *graph)
{
	g_free(graph->first);
	g_free(graph->targets);
	g_free(graph);
}

static gint32 *create_unset(guint count)
{
	gint32 *values = g_new(gint32, count + 1);

	for (guint i = 0; i <= count; i++)
		values[i] = -1;
	return values;
}

GraphSearch *graph_search_create(const Graph *graph)
{
	GraphSearch *search = g_new0(GraphSearch, 1);

	search->graph = graph;
	search->number = create_unset(graph->node_count);
	search->parent = create_unset(graph->node_count);
	search->preorder = g_new0(guint32, graph->node_count + 1);
	search->postorder = g_new0(guint32, graph->node_count + 1);
	search->next_edge = g_memdup2(graph->first, (graph->node_count + 1) * sizeof(guint32));
	return search;
}

void graph_search_destroy(GraphSearch *search)
{
	g_free(search->number);
	g_free(search->parent);
	g_free(search->preorder);
	g_free(search->postorder);
	g_free(search->next_edge);
	g_free(search);
}

static void enter(GraphSearch *search, guint node, gint parent)
{
	search->parent[node] = parent;
	search->number[node] = (gint32)search->count;
	search->preorder[search->count++] = node;
}

void graph_search_visit(GraphSearch *search, guint root)
{
	const Graph *graph = search->graph;
	guint finished = search->count;

	if (search->number[root] >= 0)
		return;
	enter(search, root, -1);
	for (gint node = (gint)root; node >= 0;) {
		if (search->next_edge[node] == graph->first[node + 1]) {
			search->postorder[finished++] = node;
			node = search->parent[node];
			continue;
		}
		guint next = graph->targets[search->next_edge[node]++];

		if (search->number[next] < 0) {
			enter(search, next, node);
			node = (gint)next;
		}
	}
}

/* Kosaraju's algorithm. */
guint32 *graph_find_components(guint node_count, const GArray *edges)
{
	g_autoptr(Graph) successors = graph_create(node_count, edges);
	g_autoptr(Graph) predecessors = graph_create_reversed(node_count, edges);
	g_autoptr(GraphSearch) forward = graph_search_create(successors);
	g_autoptr(GraphSearch) backward = graph_search_create(predecessors);
	guint32 *components = g_new0(guint32, node_count + 1);

	for (guint node = 0; node < node_count; node++)
		graph_search_visit(forward, node);
	for (guint i = node_count; i-- > 0;) {
		guint first = backward->count;

		graph_search_visit(backward, forward->postorder[i]);
		for (guint member = first; member < backward->count; member++)
			components[backward->preorder[member]] = forward->postorder[i];
	}
	return components;
}

/* Lengauer and Tarjan's forest. Nodes go by their preorder numbers. */
typedef struct {
	gint32 ancestor;
	gint32 best; /* The node with the least semidominator on the way to `ancestor`. */
	gint32 semidominator;
	gint32 dominator;
	gint32 bucket; /* A list of the nodes that it semidominates, linked by `next`. */
	gint32 next;
	gint32 below; /* The way back down, while a path is compressed. */
} Vertex;

static gint find_best(Vertex *vertices, gint start)
{
	gint node = start;

	if (vertices[start].ancestor < 0)
		return start;
	while (vertices[vertices[node].ancestor].ancestor >= 0) {
		vertices[vertices[node].ancestor].below = node;
		node = vertices[node].ancestor;
	}
	while (node != start) {
		const Vertex *above = &vertices[node];
		Vertex *vertex = &vertices[above->below];

		if (vertices[above->best].semidominator < vertices[vertex->best].semidominator)
			vertex->best = above->best;
		vertex->ancestor = above->ancestor;
		node = above->below;
	}
	return vertices[start].best;
}

static void link_vertex(Vertex *vertices, const GraphSearch *search, const Graph *predecessors,
			gint number)
{
	guint node = search->preorder[number];
	gint parent = search->number[search->parent[node]];
	Vertex *vertex = &vertices[number];

	for (guint edge = predecessors->first[node]; edge < predecessors->first[node + 1]; edge++) {
		gint from = search->number[predecessors->targets[edge]];

		if (from < 0)
			continue;
		gint candidate = vertices[find_best(vertices, from)].semidominator;

		vertex->semidominator = MIN(vertex->semidominator, candidate);
	}
	vertex->next = vertices[vertex->semidominator].bucket;
	vertices[vertex->semidominator].bucket = number;
	vertex->ancestor = parent;
	for (gint i = vertices[parent].bucket; i >= 0; i = vertices[i].next) {
		gint best = find_best(vertices, i);

		vertices[i].dominator =
			vertices[best].semidominator < vertices[i].semidominator ? best : parent;
	}
	vertices[parent].bucket = -1;
}

gint32 *graph_find_dominators(const Graph *successors, const Graph *predecessors, guint root)
{
	g_autoptr(GraphSearch) search = graph_search_create(successors);
	g_autofree Vertex *vertices = g_new0(Vertex, successors->node_count);
	gint32 *dominators = create_unset(successors->node_count);

	graph_search_visit(search, root);
	gint count = (gint)search->count;

	for (gint i = 0; i < count; i++)
		vertices[i] =
			(Vertex){ .ancestor = -1, .best = i, .semidominator = i, .bucket = -1 };
	for (gint i = count - 1; i > 0; i--)
		link_vertex(vertices, search, predecessors, i);
	for (gint i = 1; i < count; i++) {
		Vertex *vertex = &vertices[i];

		if (vertex->dominator != vertex->semidominator)
			vertex->dominator = vertices[vertex->dominator].dominator;
		dominators[search->preorder[i]] = (gint32)search->preorder[vertex->dominator];
	}
	return dominators;
}

bool *graph_find_reached(const Graph *graph, guint root)
{
	g_autoptr(GraphSearch) search = graph_search_create(graph);
	bool *is_reached = g_new0(bool, graph->node_count);

	graph_search_visit(search, root);
	for (guint i = 0; i < search->count; i++)
		is_reached[search->preorder[i]] = true;
	return is_reached;
}
