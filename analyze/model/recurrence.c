/* Howard's policy iteration for the maximum cycle ratio. Each node follows one of its edges
 * backwards, which leads it to a cycle; nodes then switch to edges that lead to a worse cycle, or
 * to the same one by a longer way, until none can. */
#include "analyze/model/recurrence.h"

#define EPSILON 1e-6
/* A few rounds are the rule. Any policy's cycle is a real one, so stopping early is sound. */
#define MAX_ROUNDS 100

typedef enum {
	UNSEEN,
	ON_WALK,
	VALUED,
} Visit;

typedef struct {
	const Edge *edge; /* NULL if it follows none */
	double latency;
	double scale; /* on the delay of its edge, as on its latency */
	double ratio; /* of the cycle that it leads to */
	double value; /* the latency of the way there, less ratio for each iteration */
	Visit visit;
} Choice;

typedef struct {
	const Graph *graph;
	Choice *choices;
	guint *walk;
	double worst_ratio;
	guint worst_node;
} Search;

static double value_through(const Search *search, guint node, const Edge *edge)
{
	const Choice *from = &search->choices[edge->from];

	return from->value + edge->delay * search->choices[node].scale +
	       search->choices[node].latency - from->ratio * edge->distance;
}

static void value_cycle(Search *search, guint start)
{
	double latency = 0;
	guint distance = 0, node = start;

	do {
		const Choice *choice = &search->choices[node];

		latency += choice->latency + choice->edge->delay * choice->scale;
		distance += choice->edge->distance;
		node = choice->edge->from;
	} while (node != start);

	Choice *choice = &search->choices[start];

	/* It keeps its value, so that a cycle that did not change looks no better or worse. */
	choice->ratio = latency / distance;
	choice->visit = VALUED;
	if (choice->ratio > search->worst_ratio + EPSILON) {
		search->worst_ratio = choice->ratio;
		search->worst_node = start;
	}
}

static void value_from(Search *search, guint node)
{
	Choice *choices = search->choices;
	guint length = 0;

	for (; choices[node].visit == UNSEEN; node = choices[node].edge->from) {
		choices[node].visit = ON_WALK;
		search->walk[length++] = node;
	}
	if (choices[node].visit == ON_WALK)
		value_cycle(search, node);
	while (length) {
		node = search->walk[--length];
		if (choices[node].visit == VALUED)
			continue;
		choices[node].ratio = choices[choices[node].edge->from].ratio;
		choices[node].value = value_through(search, node, choices[node].edge);
		choices[node].visit = VALUED;
	}
}

static void value_policy(Search *search)
{
	search->worst_ratio = 0;
	for (guint node = 0; node < search->graph->node_count; node++)
		search->choices[node].visit = search->choices[node].edge ? UNSEEN : VALUED;
	for (guint node = 0; node < search->graph->node_count; node++)
		value_from(search, node);
}

/* Works in the order of the path and in place, so that news travels a whole iteration at once. */
static bool improve_policy(Search *search)
{
	const Graph *graph = search->graph;
	bool improved = false;

	for (guint node = 0; node < graph->node_count; node++) {
		Choice *choice = &search->choices[node];
		const Edge *edges = &graph->edges[graph->nodes[node].first_edge];

		for (const Edge *edge = edges; edge < edges + graph->nodes[node].edge_count;
		     edge++) {
			double ratio = search->choices[edge->from].ratio;
			double value = value_through(search, node, edge);

			if (ratio > choice->ratio + EPSILON ||
			    (ratio > choice->ratio - EPSILON && value > choice->value + EPSILON)) {
				choice->edge = edge;
				choice->ratio = ratio;
				choice->value = value;
				improved = true;
			}
		}
	}
	return improved;
}

static void record_chain(Search *search, Prediction *prediction)
{
	const Node *nodes = search->graph->nodes;
	guint length = 0, first = 0, node = search->worst_node;

	do {
		if (length && node < search->walk[first])
			first = length;
		search->walk[length++] = node;
		g_assert(search->choices[node].edge);
		node = search->choices[node].edge->from;
	} while (node != search->worst_node);

	prediction->chain = g_new0(ChainLink, length);
	/* The walk went against the dependences. */
	for (guint i = 0; i < length; i++) {
		node = search->walk[(first + length - i) % length];

		const Edge *edge = search->choices[node].edge;

		if (!i || edge->distance ||
		    nodes[edge->from].instruction != nodes[node].instruction)
			prediction->chain_length++;

		ChainLink *link = &prediction->chain[prediction->chain_length - 1];

		link->instruction = nodes[node].instruction;
		link->latency += nodes[node].latency + edge->delay;
		link->through_memory |= edge->through_memory;
		prediction->chain_iterations += edge->distance;
	}
}

double recurrence_find(const Graph *graph, const InstructionScale *scales, Prediction *prediction)
{
	g_autofree Choice *choices = g_new0(Choice, graph->node_count);
	g_autofree guint *walk = g_new(guint, graph->node_count);
	Search search = { .graph = graph, .choices = choices, .walk = walk };

	for (guint i = 0; i < graph->node_count; i++) {
		const Node *node = &graph->nodes[i];

		choices[i].scale = scales ? scales[node->instruction].latency : 1;
		choices[i].latency = node->latency * choices[i].scale;
	}
	for (guint round = 0; round < MAX_ROUNDS && improve_policy(&search); round++)
		value_policy(&search);
	if (prediction && search.worst_ratio > 0)
		record_chain(&search, prediction);
	return search.worst_ratio;
}
