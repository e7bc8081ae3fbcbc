#include "analyze/model/graph.h"

#include <string.h>

#include "analyze/model/fetch.h"
#include "analyze/model/fusion.h"
#include "analyze/model/machine.h"
#include "analyze/model/registers.h"
#include "analyze/register.h"
#include "analyze/streams/streams.h"

/* A register's writer is a node, or one of these. */
#define NO_WRITER G_MAXUINT
#define FROM_LAST_ITERATION(reg) (NO_WRITER - REGISTER_COUNT + (reg))

/* A store this many iterations back is long in the cache. */
#define MAX_STORE_DISTANCE 32
/* Moves can form a ring. */
#define MAX_MOVES_FOLLOWED 4

typedef struct {
	Graph *graph;
	const ModelPath *path;
	GArray *edges;
	guint writers[REGISTER_COUNT];
	const Streams *streams;
	guint next_access;
} Builder;

static bool is_node(guint writer)
{
	return writer < FROM_LAST_ITERATION(0);
}

static bool is_taken(const ModelPath *path, guint index)
{
	const Instruction *instruction = &path->instructions[index];

	if (!instruction->info.meta.branch_type)
		return false;
	if (instruction->info.meta.category != ZYDIS_CATEGORY_COND_BR)
		return true;
	if (index + 1 == path->count && !path->is_loop)
		return false;
	return path->instructions[(index + 1) % path->count].address.value !=
	       instruction->address.value + instruction->info.length;
}

static void decode_steps(Graph *graph, Decoder *decoder, const ModelPath *path)
{
	bool has_move = false; /* fused into the step at hand */

	for (guint i = 0; i < path->count; i++) {
		Step *step = &graph->steps[i];

		step->operation = decoder_decode(decoder, &path->instructions[i]);
		step->is_taken_branch = is_taken(path, i);
		if (step->is_taken_branch)
			decoder_take_branch(decoder, &step->operation);

		bool had_move = has_move;

		has_move = i && fusion_absorbs_move(graph->uarch, &path->instructions[i - 1],
						    &path->instructions[i]);
		if (has_move)
			step[-1].operation.uops = 0;
		/* No uop holds three instructions. */
		if (i && !had_move &&
		    fusion_joins(graph->uarch, &path->instructions[i - 1],
				 &path->instructions[i])) {
			/* The pair is one uop, on the branch's ports. */
			step[-1].operation.execute = step->operation.execute;
			step->operation.execute.count = 0;
			step->operation.uops = 0;
			step->operation.latency = 0;
		}
	}
}

static guint add_node(Builder *builder, NodeKind kind, guint instruction, Stage stage,
		      guint latency)
{
	Graph *graph = builder->graph;

	graph->nodes[graph->node_count] = (Node){ .kind = kind,
						  .instruction = instruction,
						  .stage = stage,
						  .latency = latency,
						  .first_edge = builder->edges->len };
	return graph->node_count++;
}

/* To the newest node. */
static void add_edge(Builder *builder, Edge edge)
{
	g_array_append_val(builder->edges, edge);
	builder->graph->nodes[builder->graph->node_count - 1].edge_count++;
}

static void wait_for_register(Builder *builder, guint reg, guint delay)
{
	if (builder->writers[reg] != NO_WRITER)
		add_edge(builder, (Edge){ .from = builder->writers[reg], .delay = delay });
}

static void wait_for(Builder *builder, const RegisterList *list, guint delay)
{
	for (guint i = 0; i < list->count; i++)
		wait_for_register(builder, list->registers[i], delay);
}

static void wait_for_inputs(Builder *builder, const Operation *operation, const RegisterList *list)
{
	guint transfer =
		operation->is_vector ? uarch_parameters(builder->graph->uarch)->to_vector_delay : 0;

	for (guint i = 0; i < list->count; i++) {
		guint delay = list->registers[i] < REGISTER_VECTOR ? transfer : 0;

		if (list->registers[i] >= REGISTER_CARRY)
			delay = operation->flags_delay;
		wait_for_register(builder, list->registers[i],
				  i ? delay : delay + operation->first_input_delay);
	}
}

/* The load of an instruction that reads what the path stored, if there is one. */
static const MemoryAccess *forwarded_load(Builder *builder, guint instruction)
{
	const Streams *streams = builder->streams;

	for (; builder->next_access < streams->access_count; builder->next_access++) {
		const MemoryAccess *access = &streams->accesses[builder->next_access];

		if (access->instruction > instruction)
			break;
		if (access->instruction == instruction && access->source >= 0 &&
		    access->source_distance <= MAX_STORE_DISTANCE)
			return access;
	}
	return NULL;
}

static bool pairs_with_store(const Builder *builder, const MemoryAccess *load,
			     const MemoryAccess *store)
{
	if (!builder->graph->uarch->renames_latest_store)
		return load->size_bytes >= 4 && load->size_bytes == store->size_bytes;

	const Instruction *instruction = &builder->path->instructions[load->instruction];
	gint64 step_bytes = builder->streams->streams[load->stream].step_bytes;

	return load->source_distance == (store->instruction >= load->instruction) &&
	       (guint64)load->offset_bytes + load->source_distance * (guint64)step_bytes ==
		       (guint64)store->offset_bytes &&
	       instruction->info.mnemonic != ZYDIS_MNEMONIC_MOVZX;
}

static bool is_renamed(const Builder *builder, const MemoryAccess *load, const MemoryAccess *store)
{
	const Step *steps = builder->graph->steps;

	return uarch_parameters(builder->graph->uarch)->renames_memory &&
	       !steps[load->instruction].operation.is_vector &&
	       !steps[store->instruction].operation.is_vector &&
	       pairs_with_store(builder, load, store) &&
	       builder->path->instructions[load->instruction].operands[load->operand].mem.base !=
		       ZYDIS_REGISTER_RIP;
}

static guint forwarding_latency(const Builder *builder, const MemoryAccess *load,
				const MemoryAccess *store)
{
	const Parameters *parameters = uarch_parameters(builder->graph->uarch);

	if (!load->source_covers)
		return parameters->failed_forwarding_latency;
	if (is_renamed(builder, load, store))
		return 0;
	return builder->graph->steps[load->instruction].operation.is_vector
		       ? parameters->vector_forwarding_latency
		       : parameters->forwarding_latency;
}

static guint add_load(Builder *builder, guint index, const RegisterUse *use)
{
	const Operation *operation = &builder->graph->steps[index].operation;
	const MemoryAccess *load = forwarded_load(builder, index);
	guint node = add_node(builder, NODE_LOAD, index, operation->load, operation->load_latency);

	if (!load) {
		wait_for(builder, &use->address, 0);
		return node;
	}

	const MemoryAccess *store = &builder->streams->accesses[load->source];
	guint forwarding = forwarding_latency(builder, load, store);
	guint latency = MIN(forwarding, operation->load_latency);

	builder->graph->nodes[node].latency = latency;
	if (!load->source_covers && load->source_distance <= 1)
		builder->graph->nodes[node].blocking_cycles = forwarding - 2;
	/* A renamed load has its value before it has its address. */
	if (forwarding)
		wait_for(builder, &use->address, operation->load_latency - latency);
	/* Until every node exists, `from` is the store's instruction. */
	add_edge(builder,
		 (Edge){ store->instruction, load->source_distance, forwarding - latency, true });
	return node;
}

static void rotate_x87(Builder *builder, guint by)
{
	guint *stack = &builder->writers[REGISTER_X87];
	guint before[8];

	memcpy(before, stack, sizeof(before));
	for (guint i = 0; i < 8; i++)
		stack[i] = before[(i + by) % 8];
}

/* The callee is not modelled, so what it may change depends on nothing. */
static void forget_caller_saved(Builder *builder)
{
	for (guint reg = 0; reg < REGISTER_COUNT; reg++)
		if (!register_survives_call(reg))
			builder->writers[reg] = NO_WRITER;
}

static void write_outputs(Builder *builder, const Instruction *instruction, const RegisterUse *use,
			  guint node)
{
	const guint8 *outputs = use->outputs.registers;

	if (instruction->info.mnemonic == ZYDIS_MNEMONIC_FXCH && use->outputs.count == 2) {
		guint first = builder->writers[outputs[0]];

		builder->writers[outputs[0]] = builder->writers[outputs[1]];
		builder->writers[outputs[1]] = first;
		return;
	}
	if (use->pushes_x87)
		rotate_x87(builder, 7);
	for (guint i = 0; i < use->outputs.count; i++)
		builder->writers[outputs[i]] = node;
	if (use->x87_pops)
		rotate_x87(builder, use->x87_pops);
	if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL)
		forget_caller_saved(builder);
}

static guint count_vectors(const RegisterList *list)
{
	guint count = 0;

	for (guint i = 0; i < list->count; i++)
		count +=
			list->registers[i] >= REGISTER_VECTOR && list->registers[i] < REGISTER_MASK;
	return count;
}

static void add_step(Builder *builder, guint index)
{
	const Instruction *instruction = &builder->path->instructions[index];
	Step *step = &builder->graph->steps[index];
	const Operation *operation = &step->operation;
	guint result = NO_WRITER;
	RegisterUse use;

	registers_find(builder->graph->uarch, instruction, &use);
	if (operation->ignores_inputs)
		use.inputs.count = 0;
	step->first_node = builder->graph->node_count;
	if (operation->load.repeats)
		result = add_load(builder, index, &use);

	bool is_plain_load = operation->load.repeats && !use.inputs.count;
	bool is_plain_store = operation->store.repeats && !use.outputs.count;

	if (operation->execute.count || operation->latency || !(is_plain_load || is_plain_store)) {
		guint load = result;

		result = add_node(builder, NODE_EXECUTE, index, operation->execute,
				  operation->latency);
		if (load != NO_WRITER)
			add_edge(builder, (Edge){ .from = load });
		wait_for_inputs(builder, operation, &use.inputs);
		builder->graph->nodes[result].has_third_source =
			count_vectors(&use.inputs) + (load != NO_WRITER) > 2;
	}
	if (operation->store.repeats) {
		add_node(builder, NODE_STORE, index, operation->store, 0);
		if (result != NO_WRITER)
			add_edge(builder, (Edge){ .from = result });
		else
			wait_for(builder, &use.inputs, 0);
		wait_for(builder, &use.address, 0);
	}
	step->node_count = builder->graph->node_count - step->first_node;
	write_outputs(builder, instruction, &use, result);
}

/* False if nothing in the path writes what the edge waits for. */
static bool resolve_edge(const Builder *builder, Edge *edge)
{
	if (edge->through_memory) {
		const Step *store = &builder->graph->steps[edge->from];

		edge->from = store->first_node + store->node_count - 1;
		return true;
	}
	if (!is_node(edge->from)) {
		edge->from = builder->writers[edge->from - FROM_LAST_ITERATION(0)];
		edge->distance = 1;
	}
	return is_node(edge->from);
}

static void resolve_edges(Builder *builder)
{
	Graph *graph = builder->graph;

	graph->edges = (Edge *)g_array_free(builder->edges, FALSE);
	for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
		guint first = graph->edge_count;

		for (guint i = node->first_edge; i < node->first_edge + node->edge_count; i++)
			if (resolve_edge(builder, &graph->edges[i]))
				graph->edges[graph->edge_count++] = graph->edges[i];
		node->first_edge = first;
		node->edge_count = graph->edge_count - first;
	}
}

/* NULL for an access, and for what needs no port. */
static const Operation *work_of(const Graph *graph, const Node *node)
{
	return node->kind == NODE_EXECUTE && node->stage.count
		       ? &graph->steps[node->instruction].operation
		       : NULL;
}

static bool is_eliminated_move(const Node *node)
{
	return node->kind == NODE_EXECUTE && !node->stage.count && node->edge_count == 1;
}

/* An eliminated move hands on its source's result. */
static const Operation *source_of(const Graph *graph, const Edge *edge)
{
	const Node *node = &graph->nodes[edge->from];

	for (guint moves = 0; moves < MAX_MOVES_FOLLOWED && is_eliminated_move(node); moves++)
		node = &graph->nodes[graph->edges[node->first_edge].from];
	return work_of(graph, node);
}

/* `user` is NULL for an access. */
static guint bypass_delay(const Parameters *parameters, const Operation *source,
			  const Operation *user)
{
	bool changes_domain =
		user && user->domain && source->domain && user->domain != source->domain;
	bool leaves_adder = source->is_float_add && !(user && user->is_float_add);

	return changes_domain * parameters->bypass_delay + leaves_adder * parameters->adder_delay;
}

static void add_vector_delays(Graph *graph)
{
	const Parameters *parameters = uarch_parameters(graph->uarch);

	for (Node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
		const Operation *user = work_of(graph, node);

		if (user && user->domain && node->latency == 1)
			node->crowding_delay = parameters->crowding_delay;
		for (guint i = 0; node->stage.count && i < node->edge_count; i++) {
			Edge *edge = &graph->edges[node->first_edge + i];
			const Operation *source = source_of(graph, edge);

			edge->delay += source ? bypass_delay(parameters, source, user) : 0;
		}
	}
}

static bool may_straddle(const Streams *streams, const MemoryAccess *access)
{
	return access->size_bytes >= 16 && access->size_bytes <= CACHE_LINE_BYTES &&
	       streams->streams[access->stream].step_bytes;
}

/* Where an array starts is not known. The registers that point to it are taken to be aligned, so
 * only accesses with an odd displacement, as in a stencil, straddle lines. */
static void place_in_lines(Graph *graph, const Streams *streams)
{
	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *access = &streams->accesses[i];
		const Step *step = &graph->steps[access->instruction];
		Node *node = &graph->nodes[step->first_node +
					   (access->loads ? 0 : step->node_count - 1)];

		node->size_bytes = MIN(access->size_bytes, CACHE_LINE_BYTES);
		if (!may_straddle(streams, access))
			continue;
		node->line_offset = (guint64)access->offset_bytes;
		node->line_step = streams->streams[access->stream].step_bytes;
	}
}

static void mark_line_changes(Graph *graph, const Streams *streams)
{
	const MemoryAccess *end = streams->accesses + streams->access_count, *last = NULL;

	for (const MemoryAccess *store = streams->accesses; store < end; store++)
		last = store->stores ? store : last;
	for (const MemoryAccess *store = streams->accesses; last && store < end; store++) {
		const Step *step = &graph->steps[store->instruction];
		Node *node = &graph->nodes[step->first_node + step->node_count - 1];
		/* Addresses wrap round. */
		guint64 moved_bytes = (guint64)store->offset_bytes - (guint64)last->offset_bytes;

		if (!store->stores)
			continue;
		if (last >= store)
			moved_bytes += (guint64)streams->streams[store->stream].step_bytes;
		node->changes_line = store->stream != last->stream ||
				     MIN(moved_bytes, -moved_bytes) >= CACHE_LINE_BYTES;
		last = store;
	}
}

void graph_init(Graph *graph, const Uarch *uarch, Decoder *decoder, const ModelPath *path)
{
	Streams *streams = streams_create(path->instructions, path->count);
	Builder builder = {
		.graph = graph,
		.path = path,
		.edges = g_array_sized_new(FALSE, FALSE, sizeof(Edge), 3 * path->count),
		.streams = streams,
	};

	*graph = (Graph){
		.uarch = uarch,
		.streams = streams,
		.steps = g_new(Step, path->count),
		.step_count = path->count,
		.nodes = g_new(Node, 3 * (gsize)path->count),
	};
	for (guint reg = 0; reg < REGISTER_COUNT; reg++)
		builder.writers[reg] = FROM_LAST_ITERATION(reg);
	decode_steps(graph, decoder, path);
	fetch_plan(graph, path);
	for (guint i = 0; i < path->count; i++)
		add_step(&builder, i);
	resolve_edges(&builder);
	add_vector_delays(graph);
	place_in_lines(graph, streams);
	mark_line_changes(graph, streams);
}

void graph_deinit(Graph *graph)
{
	streams_destroy(graph->streams);
	g_free(graph->steps);
	g_free(graph->nodes);
	g_free(graph->edges);
}
