#include "analyze/model/model.h"

#include <math.h>

#include "analyze/model/machine.h"
#include "analyze/model/memo.h"
#include "analyze/model/recurrence.h"
#include "analyze/model/simulation/simulation.h"

/* A loop is timed over windows of at least this length, in which a cycle's error is small. */
#define WINDOW_CYCLES 64
#define MAX_WINDOWS 4

struct Model {
	const Uarch *uarch;
	Decoder *decoder;
	Simulation *simulation;
	Memo *memo;
};

Model *model_create(const Uarch *uarch)
{
	Model *model = g_new(Model, 1);

	*model = (Model){ uarch, decoder_create(uarch), simulation_create(), memo_create() };
	return model;
}

void model_destroy(Model *model)
{
	if (!model)
		return;
	decoder_destroy(model->decoder);
	simulation_destroy(model->simulation);
	memo_destroy(model->memo);
	g_free(model);
}

const Uarch *model_uarch(const Model *model)
{
	return model->uarch;
}

InstructionCost model_cost(Model *model, const Instruction *instruction)
{
	Operation operation = decoder_decode(model->decoder, instruction);

	return operation_cost(model->uarch, &operation);
}

static void find_greatest(Bounds *bounds)
{
	const double cycles[] = {
		[BOUND_FRONT_END] = bounds->front_end,
		[BOUND_DISPATCH] = bounds->dispatch,
		[BOUND_DIVIDE] = bounds->divide,
		[BOUND_RECURRENCE] = bounds->recurrence,
	};

	for (BoundKind kind = 0; kind < G_N_ELEMENTS(cycles); kind++) {
		if (cycles[kind] >= bounds->overall) {
			bounds->overall = cycles[kind];
			bounds->greatest = kind;
		}
	}
}

/* All but the recurrence. */
static Bounds throughput_bounds(const Graph *graph, const InstructionScale *scales)
{
	Bounds bounds = { 0 };
	PortDemand demand = { 0 };
	double divider_cycles[DIVIDER_COUNT] = { 0 };
	double taken_branches = 0, vector_instructions = 0;

	for (guint i = 0; i < graph->step_count; i++) {
		const Operation *operation = &graph->steps[i].operation;
		double work = scales ? scales[i].work : 1;

		bounds.uops += work * operation->uops;
		vector_instructions += work * operation->is_vector;
		divider_cycles[operation->divider] += work * operation->divider_cycles;
		taken_branches += work * graph->steps[i].is_taken_branch;
		operation_demand(operation, work, &demand);
	}
	bounds.front_end = MAX(bounds.uops / uarch_issue_width(graph->uarch),
			       taken_branches / graph->uarch->taken_branches_per_cycle);
	if (graph->uarch->vector_issue_width)
		bounds.vector_issue = vector_instructions / graph->uarch->vector_issue_width;
	bounds.front_end = MAX(bounds.front_end, bounds.vector_issue);
	bounds.dispatch = ports_spread(&demand, bounds.port_cycles);
	bounds.divide = MAX(divider_cycles[DIVIDER_FLOAT], divider_cycles[DIVIDER_INTEGER]);
	return bounds;
}

Bounds model_bounds(Model *model, const ModelPath *path, const InstructionScale *scales)
{
	g_auto(Graph) graph = { 0 };

	graph_init(&graph, model->uarch, model->decoder, path);

	Bounds bounds = throughput_bounds(&graph, scales);

	if (path->is_loop)
		bounds.recurrence = recurrence_find(&graph, scales, NULL);
	find_greatest(&bounds);
	return bounds;
}

static void record_costs(const Graph *graph, const ModelPath *path, Prediction *prediction)
{
	prediction->costs = g_new(InstructionCost, graph->step_count);
	for (guint i = 0; i < graph->step_count; i++) {
		InstructionCost *cost = &prediction->costs[i];

		*cost = operation_cost(graph->uarch, &graph->steps[i].operation);
		/* A fused branch has no port only because its compare shows it. */
		cost->is_eliminated &=
			cost->uops > 0 || !path->instructions[i].info.meta.branch_type;
		prediction->unknown_count += cost->origin == COST_UNKNOWN;
		prediction->unsupported_count += cost->origin == COST_UNSUPPORTED;
		prediction->borrowed_count += cost->origin == COST_BORROWED;
	}
}

/* Runs some iterations and gives the mean of each figure. Returns the cycles as dispatch saw
 * them, which differ from retirement's for as long as the buffers are filling. */
static double run_window(Simulation *simulation, guint iterations, Prediction *prediction)
{
	Progress before = simulation_progress(simulation);

	for (guint i = 0; i < iterations; i++)
		simulation_run_iteration(simulation, NULL);

	Progress after = simulation_progress(simulation);

	prediction->cycles = (after.retire_cycles - before.retire_cycles) / iterations;
	prediction->stall_cycles = (after.stall_cycles - before.stall_cycles) / iterations;
	prediction->scheduler_full_cycles =
		(after.scheduler_full_cycles - before.scheduler_full_cycles) / iterations;
	return (after.dispatch_cycles - before.dispatch_cycles) / iterations;
}

/* The pace is settled long before the buffers are full. Once they are, dispatch must stall for
 * the time by which it now runs ahead, and the buffer that is fuller now will be the cause. */
static void add_coming_stalls(const Simulation *simulation, const Graph *graph,
			      double dispatch_cycles, Prediction *prediction)
{
	Progress now = simulation_progress(simulation);
	double ahead_cycles = MAX(prediction->cycles - dispatch_cycles, 0);
	double uops_in_flight = (now.retire_cycles - now.dispatch_cycles) *
				prediction->bounds.uops / prediction->cycles;

	prediction->stall_cycles += ahead_cycles;
	if (now.scheduler_share > uops_in_flight / graph->uarch->reorder_buffer_size)
		prediction->scheduler_full_cycles += ahead_cycles;
}

static void run_to_steady_state(Simulation *simulation, const Graph *graph, Prediction *prediction)
{
	double bound = prediction->bounds.overall, dispatch_cycles = 0, last_cycles = 0;
	guint iterations = (guint)ceil(WINDOW_CYCLES / MAX(bound, 1));

	run_window(simulation, (iterations + 1) / 2, prediction);
	for (guint window = 0; window < MAX_WINDOWS; window++) {
		double error = MAX(1.0 / iterations, bound / 100);

		dispatch_cycles = run_window(simulation, iterations, prediction);
		if (prediction->cycles <= bound + error) {
			prediction->cycles = bound;
			break;
		}
		/* An iteration that overflows every buffer hardly knows of the one before the last.
		 */
		if (prediction->bounds.uops > graph->uarch->reorder_buffer_size ||
		    fabs(prediction->cycles - last_cycles) <= error ||
		    fabs(prediction->cycles - dispatch_cycles) <= error)
			break;
		last_cycles = prediction->cycles;
	}
	add_coming_stalls(simulation, graph, dispatch_cycles, prediction);
}

/* A full vector scheduler slows some cores, but may take hundreds of iterations to fill. It does
 * fill if dispatch runs ahead. If not, but a slowed chain would fall behind, then either pace
 * lasts once it is reached, and the loop is taken to spend half of its time at each. */
static void add_crowding(Simulation *simulation, const Graph *graph, Prediction *prediction)
{
	double cycles = prediction->cycles;
	bool will_fill = prediction->stall_cycles > cycles / 20;

	/* At worst it doubles a chain. */
	if (cycles >= 2 * prediction->bounds.recurrence || !simulation_crowd(simulation))
		return;
	run_to_steady_state(simulation, graph, prediction);
	if (!will_fill)
		prediction->cycles = 2 / (1 / cycles + 1 / prediction->cycles);
}

static void simulate(Simulation *simulation, const Graph *graph, bool is_loop,
		     Prediction *prediction)
{
	simulation_start(simulation, graph, &prediction->bounds);
	if (is_loop) {
		run_to_steady_state(simulation, graph, prediction);
		add_crowding(simulation, graph, prediction);
	} else {
		run_window(simulation, 1, prediction);
	}
	simulation_end(simulation);
	prediction->cycles = MAX(prediction->cycles, prediction->bounds.overall);
	prediction->stall_cycles = MIN(prediction->stall_cycles, prediction->cycles);
	prediction->scheduler_full_cycles =
		MIN(prediction->scheduler_full_cycles, prediction->stall_cycles);
}

static void simulate_loop(Model *model, const Graph *graph, Prediction *prediction)
{
	MemoEntry *known = memo_find(model->memo, graph);

	if (known->is_filled) {
		prediction->cycles = known->cycles;
		prediction->stall_cycles = known->stall_cycles;
		prediction->scheduler_full_cycles = known->scheduler_full_cycles;
		return;
	}
	simulate(model->simulation, graph, true, prediction);
	known->is_filled = true;
	known->cycles = prediction->cycles;
	known->stall_cycles = prediction->stall_cycles;
	known->scheduler_full_cycles = prediction->scheduler_full_cycles;
}

Prediction *model_predict(Model *model, const ModelPath *path)
{
	Prediction *prediction = g_new0(Prediction, 1);
	g_auto(Graph) graph = { 0 };

	if (!path->count)
		return prediction;
	graph_init(&graph, model->uarch, model->decoder, path);
	record_costs(&graph, path, prediction);
	prediction->bounds = throughput_bounds(&graph, NULL);
	if (path->is_loop)
		prediction->bounds.recurrence = recurrence_find(&graph, NULL, prediction);
	find_greatest(&prediction->bounds);
	if (path->is_loop)
		simulate_loop(model, &graph, prediction);
	else
		simulate(model->simulation, &graph, false, prediction);
	prediction->streams = g_steal_pointer(&graph.streams);
	return prediction;
}

void prediction_destroy(Prediction *prediction)
{
	if (!prediction)
		return;
	g_free(prediction->costs);
	g_free(prediction->chain);
	streams_destroy(prediction->streams);
	g_free(prediction);
}

Trace *model_trace(Model *model, const ModelPath *path, guint iterations)
{
	Trace *trace = g_new0(Trace, 1);
	g_auto(Graph) graph = { 0 };

	trace->iterations = iterations;
	trace->instruction_count = path->count;
	if (!path->count || !iterations)
		return trace;
	graph_init(&graph, model->uarch, model->decoder, path);

	Bounds bounds = throughput_bounds(&graph, NULL);

	trace->entries = g_new0(TraceEntry, (gsize)iterations * path->count);
	simulation_start(model->simulation, &graph, &bounds);
	for (gsize i = 0; i < iterations; i++)
		simulation_run_iteration(model->simulation, &trace->entries[i * path->count]);
	simulation_end(model->simulation);
	trace->cycles = trace->entries[(gsize)iterations * path->count - 1].retired + 1;
	return trace;
}

void trace_destroy(Trace *trace)
{
	if (!trace)
		return;
	g_free(trace->entries);
	g_free(trace);
}
