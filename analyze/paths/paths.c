#include "analyze/paths/paths.h"

#include <string.h>

#include "analyze/paths/paths_graph.h"
#include "base/compare.h"

/* A block joins the first path if its time for each instruction is this much of the mean. */
#define USUAL_DENSITY 0.5
/* Of many paths, one that adds less than this part of the weight is not worth listing. */
#define LEAST_GAIN 0.01
/* Small enough to do no more than break ties. */
#define TIE_FACTOR 1e-6
#define FITTING_ROUNDS 30

typedef struct {
	GArray *nodes; /* guint, from the header on, without the end. */
	double score;
	double weight; /* Its part of its own blocks'. */
} Route;

typedef struct {
	IterationGraph graph;
	double own_weight;
	double *values; /* Of each node: what covering it is worth. */
	double *scores; /* Of each node: what having it on the usual path is worth. */
	Route routes[PATHS_MAX];
	guint route_count;
} Search;

static void score_nodes(Search *search)
{
	const IterationGraph *graph = &search->graph;
	double sampled_instructions = 0;
	double nest_weight = 0;

	for (guint i = 0; i < graph->node_count; i++) {
		const IterationNode *node = &graph->nodes[i];

		nest_weight += node->weight;
		if (node->block != NO_INDEX && node->weight > 0) {
			search->own_weight += node->weight;
			sampled_instructions += node->instructions;
		}
	}
	double toll = USUAL_DENSITY * search->own_weight / MAX(sampled_instructions, 1);

	for (guint i = 0; i < graph->node_count; i++) {
		const IterationNode *node = &graph->nodes[i];

		search->values[i] = nest_weight > 0 ? node->weight : node->instructions;
		search->scores[i] = search->values[i];
		if (node->block != NO_INDEX)
			search->scores[i] -= toll * node->instructions;
	}
}

static Route *start_route(Search *search)
{
	Route *route = &search->routes[search->route_count++];

	route->nodes = g_array_new(FALSE, FALSE, sizeof(guint));
	return route;
}

static void extend_route(const Search *search, Route *route, guint node)
{
	g_array_append_val(route->nodes, node);
	route->score += search->scores[node];
}

/* Paths are numbered from 0 in the order of their choices. */
static void add_numbered_route(Search *search, double number)
{
	const IterationGraph *graph = &search->graph;
	Route *route = start_route(search);

	for (guint node = graph->node_count - 1; node != ITERATION_END;) {
		const guint *next = &graph->successors[graph->nodes[node].first_successor];

		extend_route(search, route, node);
		for (; number >= graph->nodes[*next].path_count; next++)
			number -= graph->nodes[*next].path_count;
		node = *next;
	}
}

/* Sets each node's successor on its most gainful way to the end; returns the header's gain. */
static double choose_successors(const IterationGraph *graph, const double *gains, guint *choices)
{
	g_autofree double *sums = g_new0(double, graph->node_count);

	for (guint i = 1; i < graph->node_count; i++) {
		const guint *successors = &graph->successors[graph->nodes[i].first_successor];

		choices[i] = successors[0];
		for (guint j = 1; j < graph->nodes[i].successor_count; j++)
			if (sums[successors[j]] > sums[choices[i]])
				choices[i] = successors[j];
		sums[i] = gains[i] + sums[choices[i]];
	}
	return sums[graph->node_count - 1];
}

static Route *add_chosen_route(Search *search, const guint *choices)
{
	Route *route = start_route(search);

	for (guint node = search->graph.node_count - 1; node != ITERATION_END; node = choices[node])
		extend_route(search, route, node);
	return route;
}

static void add_covering_routes(Search *search, guint limit)
{
	const IterationGraph *graph = &search->graph;
	g_autofree double *gains = g_memdup2(search->scores, graph->node_count * sizeof(double));
	g_autofree guint *choices = g_new0(guint, graph->node_count);
	double total = 0;

	for (guint i = 0; i < graph->node_count; i++)
		total += search->values[i];
	while (search->route_count < limit) {
		double gain = choose_successors(graph, gains, choices);

		if (search->route_count && gain <= LEAST_GAIN * total)
			return;
		const GArray *nodes = add_chosen_route(search, choices)->nodes;

		for (guint i = 0; i < nodes->len; i++)
			search->values[g_array_index(nodes, guint, i)] = 0;
		for (guint i = 0; i < graph->node_count; i++)
			gains[i] = search->values[i] + TIE_FACTOR * search->scores[i];
	}
}

static bool is_same_route(const Route *a, const Route *b)
{
	return a->nodes->len == b->nodes->len &&
	       memcmp(a->nodes->data, b->nodes->data, a->nodes->len * sizeof(guint)) == 0;
}

/* A route that skips blocks, as at a `continue`, covers nothing new, and may yet be the usual one.
 */
static void add_shortest_sampled_route(Search *search)
{
	const IterationGraph *graph = &search->graph;
	g_autofree double *gains = g_new0(double, graph->node_count);
	g_autofree guint *choices = g_new0(guint, graph->node_count);

	for (guint i = 0; i < graph->node_count; i++)
		gains[i] = -graph->nodes[i].instructions /
			   (graph->nodes[i].weight > 0 ? 1 : TIE_FACTOR);
	choose_successors(graph, gains, choices);
	Route *route = add_chosen_route(search, choices);

	for (const Route *other = search->routes; other < route; other++) {
		if (is_same_route(other, route)) {
			g_array_unref(route->nodes);
			search->route_count--;
			return;
		}
	}
}

/* Splits each node's weight among its routes by their rates, and then sets each rate to what its
 * route got for each instruction. An inner loop's time shows that a route runs, but is not the
 * route's own. */
static void fit_rates(Search *search, double *rates)
{
	g_autofree double *node_rates = g_new0(double, search->graph.node_count);

	for (guint i = 0; i < search->route_count; i++)
		for (guint j = 0; j < search->routes[i].nodes->len; j++)
			node_rates[g_array_index(search->routes[i].nodes, guint, j)] += rates[i];
	for (guint i = 0; i < search->route_count; i++) {
		Route *route = &search->routes[i];
		double inner_weight = 0;
		double instructions = 0;

		route->weight = 0;
		for (guint j = 0; j < route->nodes->len && rates[i] > 0; j++) {
			guint index = g_array_index(route->nodes, guint, j);
			const IterationNode *node = &search->graph.nodes[index];
			double part = rates[i] / node_rates[index];

			if (node->block == NO_INDEX) {
				inner_weight += part * MIN(node->weight, search->own_weight);
			} else {
				route->weight += part * node->weight;
				instructions += node->instructions;
			}
		}
		rates[i] = (route->weight + inner_weight) / MAX(instructions, 1);
	}
}

/* Finds how often each route must run to explain the blocks' weights best. */
static void share_weight(Search *search)
{
	double rates[PATHS_MAX];

	for (guint i = 0; i < PATHS_MAX; i++)
		rates[i] = 1;
	for (guint round = 0; round < (search->route_count > 1 ? FITTING_ROUNDS : 1); round++)
		fit_rates(search, rates);
}

static gint compare_routes(gconstpointer a, gconstpointer b, gpointer data G_GNUC_UNUSED)
{
	const Route *left = a;
	const Route *right = b;

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	return COMPARE(right->score, left->score);
}

static Path path_from_route(const Search *search, const Route *route)
{
	Path path = { .blocks = g_new(guint32, route->nodes->len) };

	for (guint i = 0; i < route->nodes->len; i++) {
		gint block = search->graph.nodes[g_array_index(route->nodes, guint, i)].block;

		if (block == NO_INDEX)
			path.inner_loop_count++;
		else
			path.blocks[path.block_count++] = block;
	}
	if (search->own_weight > 0)
		path.share = MIN(route->weight / search->own_weight, 1);
	return path;
}

Paths *paths_create(const Function *function, guint loop, const double *weights, guint limit)
{
	Paths *paths = g_new0(Paths, 1);
	g_auto(IterationGraph) graph = { 0 };

	iteration_graph_init(&graph, function, loop, weights);
	if (!graph.node_count)
		return paths;
	g_autofree double *values = g_new0(double, graph.node_count);
	g_autofree double *scores = g_new0(double, graph.node_count);
	Search search = { .graph = graph, .values = values, .scores = scores };

	limit = MIN(limit, PATHS_MAX);
	paths->total = graph.nodes[graph.node_count - 1].path_count;
	score_nodes(&search);
	if (paths->total > limit)
		add_covering_routes(&search, limit);
	else
		while (search.route_count < paths->total)
			add_numbered_route(&search, search.route_count);
	if (search.own_weight > 0 && search.route_count < MIN(limit, paths->total))
		add_shortest_sampled_route(&search);
	if (search.own_weight > 0)
		share_weight(&search);
	g_qsort_with_data(search.routes, (gint)search.route_count, sizeof(Route), compare_routes,
			  NULL);
	for (guint i = 0; i < search.route_count; i++) {
		paths->paths[paths->count++] = path_from_route(&search, &search.routes[i]);
		g_array_unref(search.routes[i].nodes);
	}
	return paths;
}

Paths *paths_create_outside_loops(const Function *function)
{
	Paths *paths = g_new0(Paths, 1);
	Path *path = &paths->paths[0];

	paths->total = paths->count = 1;
	path->share = 1;
	path->blocks = g_new(guint32, function->blocks->len);
	for (guint i = 0; i < function->blocks->len; i++)
		if (function_block(function, i)->loop == NO_INDEX)
			path->blocks[path->block_count++] = i;
	for (guint i = 0; i < function->loops->len; i++)
		path->inner_loop_count += function_loop(function, i)->parent == NO_INDEX;
	return paths;
}

void paths_destroy(Paths *paths)
{
	if (!paths)
		return;
	for (guint i = 0; i < paths->count; i++)
		g_free(paths->paths[i].blocks);
	g_free(paths);
}
