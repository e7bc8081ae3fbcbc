#include "analyze/model/model.h"

#include "analyze/model/machine.h"
#include "analyze/model/recurrence.h"
#include "analyze/model/simulation.h"

struct Model {
	const Uarch *uarch;
	Decoder *decoder;
	Simulation *simulation;
};

Model *model_create(const Uarch *uarch)
{
	Model *model = g_new(Model, 1);

	*model = (Model){ uarch, decoder_create(uarch), simulation_create() };
	return model;
}

void model_destroy(Model *model)
{
	if (!model)
		return;
	decoder_destroy(model->decoder);
	simulation_destroy(model->simulation);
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
	double taken_branches = 0;

	for (guint i = 0; i < graph->step_count; i++) {
		const Operation *operation = &graph->steps[i].operation;
		double work = scales ? scales[i].work : 1;

		bounds.uops += work * operation->uops;
		divider_cycles[operation->divider] += work * operation->divider_cycles;
		taken_branches += work * graph->steps[i].is_taken_branch;
		operation_demand(operation, work, &demand);
	}
	bounds.front_end = MAX(bounds.uops / uarch_issue_width(graph->uarch),
			       taken_branches / graph->uarch->taken_branches_per_cycle);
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

static void record_costs(const Graph *graph, Prediction *prediction)
{
	prediction->costs = g_new(InstructionCost, graph->step_count);
	for (guint i = 0; i < graph->step_count; i++) {
		InstructionCost *cost = &prediction->costs[i];

		*cost = operation_cost(graph->uarch, &graph->steps[i].operation);
		/* A fused branch has no port only because its compare shows it. */
		cost->is_eliminated &= cost->uops > 0;
		prediction->unknown_count += cost->origin == COST_UNKNOWN;
		prediction->unsupported_count += cost->origin == COST_UNSUPPORTED;
		prediction->borrowed_count += cost->origin == COST_BORROWED;
	}
}

Prediction *model_predict(Model *model, const ModelPath *path)
{
	Prediction *prediction = g_new0(Prediction, 1);
	g_auto(Graph) graph = { 0 };

	if (!path->count)
		return prediction;
	graph_init(&graph, model->uarch, model->decoder, path);
	record_costs(&graph, prediction);
	prediction->bounds = throughput_bounds(&graph, NULL);
	if (path->is_loop)
		prediction->bounds.recurrence = recurrence_find(&graph, NULL, prediction);
	find_greatest(&prediction->bounds);
	simulation_predict(model->simulation, &graph, path->is_loop, prediction);
	return prediction;
}

void prediction_destroy(Prediction *prediction)
{
	if (!prediction)
		return;
	g_free(prediction->costs);
	g_free(prediction->chain);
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
	simulation_trace(model->simulation, &graph, &bounds, trace);
	return trace;
}

void trace_destroy(Trace *trace)
{
	if (!trace)
		return;
	g_free(trace->entries);
	g_free(trace);
}
