#include "analyze/model/simulation/simulation.h"

#include <math.h>

#include "analyze/model/simulation/state.h"

Simulation *simulation_create(void)
{
	return g_new0(Simulation, 1);
}

void simulation_destroy(Simulation *simulation)
{
	g_free(simulation);
}

void simulation_start(Simulation *simulation, const Graph *graph, const Bounds *bounds)
{
	Run *run = &simulation->run;
	PortUses early = { 0 };

	*run = (Run){ .graph = graph,
		      .port_cycles = bounds->port_cycles,
		      .issue_width = uarch_issue_width(graph->uarch),
		      .history = 2 };
	for (guint i = 0; i < graph->edge_count; i++)
		while (run->history <= graph->edges[i].distance)
			run->history *= 2;
	run->results = g_new0(guint64, (gsize)run->history * graph->node_count);

	ports_parse(graph->uarch, graph->uarch->early_ports ?: "", &early);
	run->early_ports = early.uses[0].ports;
}

void simulation_end(Simulation *simulation)
{
	Run *run = &simulation->run;

	for (guint64 cycle = run->dispatch.cycle; cycle <= run->last_booked_cycle; cycle++)
		*cycle_at(simulation, cycle) = (Cycle){ 0 };
	g_free(run->results);
}

static guint scheduler_of(const Run *run, const Operation *operation)
{
	return operation->is_vector && run->graph->uarch->vector_scheduler_size ? SCHEDULER_VECTOR
										: SCHEDULER_MAIN;
}

static guint64 *result_of(const Run *run, guint iteration, guint node)
{
	return &run->results[(gsize)(iteration & (run->history - 1)) * run->graph->node_count +
			     node];
}

static guint64 inputs_ready(const Run *run, const Node *node)
{
	const Edge *edges = &run->graph->edges[node->first_edge];
	guint64 ready = 0;

	for (const Edge *edge = edges; edge < edges + node->edge_count; edge++) {
		if (edge->distance > run->iteration)
			continue;

		guint64 arrival =
			*result_of(run, run->iteration - edge->distance, edge->from) + edge->delay;

		ready = MAX(ready, arrival);
	}
	return ready;
}

/* Returns the cycle by which all of the node is done. */
static guint64 run_node(Simulation *simulation, const Step *step, guint index, TraceEntry *entry)
{
	Run *run = &simulation->run;
	const Node *node = &run->graph->nodes[index];
	guint scheduler = node->kind == NODE_LOAD || !node->stage.count
				  ? SCHEDULER_MAIN
				  : scheduler_of(run, &step->operation);
	guint64 admitted = scheduler == SCHEDULER_VECTOR ? dispatch_admit_vector_uop(simulation)
							 : run->dispatch.cycle;
	guint64 ready = MAX(inputs_ready(run, node), admitted + 1), last = 0;
	guint64 issued = issue_node(simulation, step, node, ready, &last, entry);
	/* The renamer hands on a value that it need not load; the load only checks it. */
	guint64 result = node->latency ? issued + node->latency : ready;

	if (node->crowding_delay && (run->is_crowded || admitted > run->dispatch.cycle))
		result += node->crowding_delay;
	*result_of(run, run->iteration, index) = result;
	dispatch_hold_scheduler(simulation, scheduler, last);
	if (entry && index == step->first_node) {
		entry->ready = ready;
		entry->issued = issued;
	}
	return node->stage.count ? MAX(result, last + 1) : result;
}

static void run_step(Simulation *simulation, const Step *step, TraceEntry *entry)
{
	Run *run = &simulation->run;
	const Uarch *uarch = run->graph->uarch;

	dispatch_step(simulation, step, scheduler_of(run, &step->operation));

	guint64 dispatched = run->dispatch.cycle, executed = 0;

	for (guint i = step->first_node; i < step->first_node + step->node_count; i++) {
		guint64 done = run_node(simulation, step, i, entry);

		executed = MAX(executed, done);
	}

	guint64 retired = MAX(run->retire.cycle, executed + 1);

	for (guint uop = step->operation.uops; uop; uop--) {
		retired = take_slot(&run->retire, uarch->retire_width, executed + 1);
		simulation->retired[(run->dispatched_uops - uop) % RETIRE_HISTORY] = retired;
	}
	if (entry) {
		entry->dispatched = dispatched;
		entry->executed = executed;
		entry->retired = retired;
	}
}

void simulation_run_iteration(Simulation *simulation, TraceEntry *entries)
{
	const Graph *graph = simulation->run.graph;

	for (guint i = 0; i < graph->step_count; i++)
		run_step(simulation, &graph->steps[i], entries ? &entries[i] : NULL);
	simulation->run.iteration++;
}

bool simulation_crowd(Simulation *simulation)
{
	Run *run = &simulation->run;
	const Graph *graph = run->graph;

	for (guint i = 0; i < graph->node_count; i++)
		run->is_crowded |= graph->nodes[i].crowding_delay > 0;
	return run->is_crowded;
}

Progress simulation_progress(const Simulation *simulation)
{
	const Run *run = &simulation->run;
	double share = 0;

	for (guint i = 0; i < SCHEDULER_COUNT; i++)
		if (run->waiting[i])
			share = fmax(share, (double)run->waiting[i] /
						    dispatch_scheduler_size(run->graph->uarch, i));
	return (Progress){
		.scheduler_share = share,
		.dispatch_cycles = (double)run->dispatch.cycle,
		.retire_cycles = (double)run->retire.cycle,
		.stall_cycles = (double)run->stall_slots / run->issue_width,
		.scheduler_full_cycles = (double)run->scheduler_full_slots / run->issue_width,
	};
}
