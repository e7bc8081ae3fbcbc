#include "analyze/model/simulation.h"

#include <math.h>
#include <string.h>

#include "analyze/model/machine.h"

/* A power of two. No uop issues further than this ahead of dispatch, since dispatch waits. */
#define CALENDAR_CYCLES 8192
/* A power of two, above any reorder buffer's size. */
#define RETIRE_HISTORY 1024
/* How long a loop is timed for, at least: a cycle's error in this is small. */
#define WINDOW_CYCLES 64
#define MAX_WINDOWS 6
/* The divider is booked in fractions of a cycle. */
#define DIVIDER_TICKS 4

enum {
	SCHEDULER_MAIN,
	SCHEDULER_VECTOR,
	SCHEDULER_COUNT,
};

typedef struct {
	guint32 busy_ports;
	guint16 leaving[SCHEDULER_COUNT]; /* uops that free their scheduler entry */
	guint8 divider_ticks[DIVIDER_COUNT];
} Cycle;

/* A resource that takes so many uops a cycle, in order. */
typedef struct {
	guint64 cycle;
	guint used;
} Slots;

typedef struct {
	const Graph *graph;
	guint issue_width;
	guint8 port_order[UARCH_MAX_PORTS]; /* the least loaded first */
	guint64 *results;		    /* [iteration % history][node]: when each is ready */
	guint history;			    /* a power of two */

	guint iteration;
	Slots fetch, dispatch, retire;
	guint taken_branches; /* in this cycle of fetch */
	guint waiting[SCHEDULER_COUNT];
	guint64 dispatched_uops;
	guint64 last_booked_cycle;
	guint64 stall_slots, scheduler_full_slots;
} Run;

struct Simulation {
	Run run;
	Cycle calendar[CALENDAR_CYCLES]; /* clear between runs, and before the dispatch cycle */
	guint64 retired[RETIRE_HISTORY]; /* by uop */
};

Simulation *simulation_create(void)
{
	return g_new0(Simulation, 1);
}

void simulation_destroy(Simulation *simulation)
{
	g_free(simulation);
}

static Cycle *cycle_at(Simulation *simulation, guint64 cycle)
{
	return &simulation->calendar[cycle % CALENDAR_CYCLES];
}

static void start_run(Simulation *simulation, const Graph *graph, const Bounds *bounds)
{
	Run *run = &simulation->run;

	*run = (Run){ .graph = graph,
		      .issue_width = uarch_issue_width(graph->uarch),
		      .history = 2 };
	for (guint i = 0; i < graph->edge_count; i++)
		while (run->history <= graph->edges[i].distance)
			run->history *= 2;
	run->results = g_new0(guint64, (gsize)run->history * graph->node_count);

	for (guint port = 0; port < UARCH_MAX_PORTS; port++) {
		guint at = port;

		for (;
		     at && bounds->port_cycles[run->port_order[at - 1]] > bounds->port_cycles[port];
		     at--)
			run->port_order[at] = run->port_order[at - 1];
		run->port_order[at] = port;
	}
}

static void end_run(Simulation *simulation)
{
	Run *run = &simulation->run;

	for (guint64 cycle = run->dispatch.cycle; cycle <= run->last_booked_cycle; cycle++)
		*cycle_at(simulation, cycle) = (Cycle){ 0 };
	g_free(run->results);
}

static guint64 take_slot(Slots *slots, guint width, guint64 earliest)
{
	if (slots->used == width || slots->cycle < earliest)
		*slots = (Slots){ MAX(slots->cycle + 1, earliest), 0 };
	slots->used++;
	return slots->cycle;
}

/* Returns the dispatch slots that were left unused. */
static guint next_dispatch_cycle(Simulation *simulation)
{
	Run *run = &simulation->run;
	guint unused = run->issue_width - run->dispatch.used;

	*cycle_at(simulation, run->dispatch.cycle) = (Cycle){ 0 };
	run->dispatch = (Slots){ run->dispatch.cycle + 1, 0 };

	const Cycle *now = cycle_at(simulation, run->dispatch.cycle);

	for (guint i = 0; i < SCHEDULER_COUNT; i++)
		run->waiting[i] -= now->leaving[i];
	return unused;
}

static guint scheduler_of(const Run *run, const Operation *operation)
{
	return operation->is_vector && run->graph->uarch->vector_scheduler_size ? SCHEDULER_VECTOR
										: SCHEDULER_MAIN;
}

static void dispatch_uop(Simulation *simulation, guint scheduler)
{
	Run *run = &simulation->run;
	const Uarch *uarch = run->graph->uarch;
	guint64 fetched = take_slot(&run->fetch, uarch->fetch_width, 0);
	guint size = scheduler ? uarch->vector_scheduler_size : uarch->scheduler_size;

	while (run->dispatch.used == run->issue_width || run->dispatch.cycle < fetched)
		next_dispatch_cycle(simulation);
	while (run->waiting[scheduler] >= size) {
		guint unused = next_dispatch_cycle(simulation);

		run->stall_slots += unused;
		run->scheduler_full_slots += unused;
	}
	if (run->dispatched_uops >= uarch->reorder_buffer_size) {
		guint64 oldest = run->dispatched_uops - uarch->reorder_buffer_size;

		while (run->dispatch.cycle < simulation->retired[oldest % RETIRE_HISTORY])
			run->stall_slots += next_dispatch_cycle(simulation);
	}
	run->dispatch.used++;
	/* An instruction of more uops than the buffer holds must not wait for itself. */
	simulation->retired[run->dispatched_uops++ % RETIRE_HISTORY] = 0;
}

/* Fetch goes on from the target in the next cycle, or in this one on a core that can. */
static void take_branch(Run *run)
{
	if (++run->taken_branches < run->graph->uarch->taken_branches_per_cycle)
		return;
	run->taken_branches = 0;
	run->fetch.used = run->graph->uarch->fetch_width;
}

/* The calendar's entry for a cycle. Dispatch stalls until that cycle is within its reach. */
static Cycle *book(Simulation *simulation, guint64 cycle)
{
	Run *run = &simulation->run;

	while (cycle >= run->dispatch.cycle + CALENDAR_CYCLES)
		run->stall_slots += next_dispatch_cycle(simulation);
	run->last_booked_cycle = MAX(run->last_booked_cycle, cycle);
	return cycle_at(simulation, cycle);
}

static guint64 issue_uop(Simulation *simulation, guint32 ports, guint64 cycle, TraceEntry *entry)
{
	while (!(ports & ~book(simulation, cycle)->busy_ports))
		cycle++;

	Cycle *slot = cycle_at(simulation, cycle);
	guint32 free_ports = ports & ~slot->busy_ports;
	const guint8 *port = simulation->run.port_order;

	while (!(free_ports >> *port & 1))
		port++;
	slot->busy_ports |= 1U << *port;
	if (entry)
		entry->port_uops[*port]++;
	return cycle;
}

/* Takes the divider's earliest free time from a cycle on, and returns when that starts. */
static guint64 book_divider(Simulation *simulation, const Operation *operation, guint64 cycle)
{
	guint ticks = (guint)ceilf(operation->divider_cycles * DIVIDER_TICKS);

	while (book(simulation, cycle)->divider_ticks[operation->divider] == DIVIDER_TICKS)
		cycle++;
	for (guint64 at = cycle; ticks; at++) {
		guint8 *booked = &book(simulation, at)->divider_ticks[operation->divider];
		guint taken = MIN(ticks, (guint)(DIVIDER_TICKS - *booked));

		*booked += taken;
		ticks -= taken;
	}
	return cycle;
}

static guint64 inputs_ready(const Run *run, const Node *node)
{
	const Graph *graph = run->graph;
	guint64 ready = 0;

	for (guint i = node->first_edge; i < node->first_edge + node->edge_count; i++) {
		const Edge *edge = &graph->edges[i];
		gsize row = (run->iteration - edge->distance) & (run->history - 1);

		if (edge->distance <= run->iteration)
			ready = MAX(ready, run->results[row * graph->node_count + edge->from] +
						   edge->delay);
	}
	return ready;
}

/* Returns the cycle from which the node's latency counts, and raises *last to that of its last
 * uop. A form's latency already covers the time that its own uops take to issue. */
static guint64 issue_node(Simulation *simulation, const Step *step, const Node *node, guint64 cycle,
			  guint64 *last, TraceEntry *entry)
{
	if (node->kind == NODE_EXECUTE && step->operation.divider_cycles > 0)
		cycle = book_divider(simulation, &step->operation, cycle);

	guint64 start = cycle;

	for (guint i = 0; i < node->stage.count; i++) {
		const PortUse *use = &node->stage.uses[i];
		guint64 at = MAX(cycle, simulation->run.dispatch.cycle);

		for (guint uop = 0; uop < use->uops * node->stage.repeats; uop++) {
			at = issue_uop(simulation, use->ports, at, entry);
			if (!uop)
				start = MAX(start, at);
		}
		*last = MAX(*last, at);
	}
	return start;
}

static void hold_scheduler(Simulation *simulation, guint scheduler, guint64 until)
{
	if (until <= simulation->run.dispatch.cycle)
		return;
	book(simulation, until)->leaving[scheduler]++;
	simulation->run.waiting[scheduler]++;
}

static void run_step(Simulation *simulation, const Step *step, TraceEntry *entry)
{
	Run *run = &simulation->run;
	const Graph *graph = run->graph;
	guint64 *results =
		&run->results[(gsize)(run->iteration & (run->history - 1)) * graph->node_count];
	guint scheduler = scheduler_of(run, &step->operation);

	for (guint uop = 0; uop < step->operation.uops; uop++)
		dispatch_uop(simulation, scheduler);
	if (step->is_taken_branch)
		take_branch(run);

	guint64 dispatched = run->dispatch.cycle, executed = 0;

	for (guint i = step->first_node; i < step->first_node + step->node_count; i++) {
		const Node *node = &graph->nodes[i];
		guint64 ready = MAX(inputs_ready(run, node), run->dispatch.cycle + 1), last = 0;
		guint64 issued = issue_node(simulation, step, node, ready, &last, entry);

		/* The renamer hands on a value that it need not load; the load only checks it. */
		results[i] = node->latency ? issued + node->latency : ready;
		executed = MAX(executed, MAX(results[i], node->stage.count ? last + 1 : 0));
		hold_scheduler(simulation, node->kind == NODE_LOAD ? SCHEDULER_MAIN : scheduler,
			       last);
		if (entry && i == step->first_node) {
			entry->ready = ready;
			entry->issued = issued;
		}
	}

	guint64 retired = MAX(run->retire.cycle, executed + 1);

	for (guint uop = step->operation.uops; uop; uop--) {
		retired = take_slot(&run->retire, graph->uarch->retire_width, executed + 1);
		simulation->retired[(run->dispatched_uops - uop) % RETIRE_HISTORY] = retired;
	}
	if (entry) {
		entry->dispatched = dispatched;
		entry->executed = executed;
		entry->retired = retired;
	}
}

static void run_iteration(Simulation *simulation, TraceEntry *entries)
{
	const Graph *graph = simulation->run.graph;

	for (guint i = 0; i < graph->step_count; i++)
		run_step(simulation, &graph->steps[i], entries ? &entries[i] : NULL);
	simulation->run.iteration++;
}

/* Runs some iterations and gives the mean of each figure. Returns the cycles as dispatch saw
 * them, which differ from retirement's for as long as the buffers are filling. */
static double run_window(Simulation *simulation, guint iterations, Prediction *prediction)
{
	Run *run = &simulation->run;
	const Run before = *run;
	double slots = (double)iterations * run->issue_width;

	for (guint i = 0; i < iterations; i++)
		run_iteration(simulation, NULL);
	prediction->cycles = (double)(run->retire.cycle - before.retire.cycle) / iterations;
	prediction->stall_cycles = (double)(run->stall_slots - before.stall_slots) / slots;
	prediction->scheduler_full_cycles =
		(double)(run->scheduler_full_slots - before.scheduler_full_slots) / slots;
	return (double)(run->dispatch.cycle - before.dispatch.cycle) / iterations;
}

static void run_to_steady_state(Simulation *simulation, Prediction *prediction)
{
	double bound = prediction->bounds.overall;
	guint iterations = (guint)ceil(WINDOW_CYCLES / MAX(bound, 1));
	double cycle_error = 1.0 / iterations;

	run_window(simulation, iterations, prediction);
	for (guint window = 0; window < MAX_WINDOWS; window++) {
		double dispatch_cycles = run_window(simulation, iterations, prediction);

		if (fabs(dispatch_cycles - prediction->cycles) <= MAX(cycle_error, bound / 50))
			break;
		iterations += (iterations + 1) / 2;
		cycle_error = 1.0 / iterations;
	}
	if (prediction->cycles <= bound + cycle_error)
		prediction->cycles = bound;
}

void simulation_predict(Simulation *simulation, const Graph *graph, bool is_loop,
			Prediction *prediction)
{
	start_run(simulation, graph, &prediction->bounds);
	if (is_loop)
		run_to_steady_state(simulation, prediction);
	else
		run_window(simulation, 1, prediction);
	end_run(simulation);
	prediction->cycles = MAX(prediction->cycles, prediction->bounds.overall);
	prediction->stall_cycles = MIN(prediction->stall_cycles, prediction->cycles);
	prediction->scheduler_full_cycles =
		MIN(prediction->scheduler_full_cycles, prediction->stall_cycles);
}

void simulation_trace(Simulation *simulation, const Graph *graph, const Bounds *bounds,
		      Trace *trace)
{
	start_run(simulation, graph, bounds);
	for (gsize i = 0; i < trace->iterations; i++)
		run_iteration(simulation, &trace->entries[i * graph->step_count]);
	trace->cycles = simulation->run.retire.cycle + 1;
	end_run(simulation);
}
