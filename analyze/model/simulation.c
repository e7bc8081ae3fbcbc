#include "analyze/model/simulation.h"

#include <math.h>

#include "analyze/model/machine.h"

/* A power of two. No uop issues further than this ahead of dispatch, since dispatch waits. */
#define CALENDAR_CYCLES 8192
/* A power of two, above any reorder buffer's size. */
#define RETIRE_HISTORY 1024
/* How coarsely dispatch sees the uops that wait for a port; fitted on Zen 3. */
#define ACCESS_PENDING_STEP 2
#define INTEGER_PENDING_STEP 4
#define VECTOR_PENDING_STEP 32
/* A unit is booked in fractions of a cycle. */
#define UNIT_TICKS 20

/* What does one thing at a time: the dividers, the wait for a store that cannot forward, and the
 * data cache. */
enum {
	UNIT_FORWARDING = DIVIDER_COUNT,
	UNIT_CACHE,
	UNIT_COUNT,
};

enum {
	SCHEDULER_MAIN,
	SCHEDULER_VECTOR,
	SCHEDULER_COUNT,
};

typedef struct {
	guint32 busy_ports;
	guint32 result_ports;		  /* those that deliver a result: each can deliver one */
	guint16 leaving[SCHEDULER_COUNT]; /* uops that free their scheduler entry */
	guint8 unit_ticks[UNIT_COUNT];
} Cycle;

/* A resource that takes so many uops a cycle, in order. */
typedef struct {
	guint64 cycle;
	guint used;
} Slots;

typedef struct {
	const Graph *graph;
	guint issue_width;
	const double *port_cycles; /* in the best spread */
	guint32 early_ports;
	guint64 *results; /* [iteration % history][node]: when each is ready */
	guint history;	  /* a power of two */

	guint iteration;
	Slots fetch, dispatch, retire;
	guint64 next_line_cycle; /* the first in which another line of code can be fetched */

	guint taken_branches; /* in this cycle of fetch */
	guint waiting[SCHEDULER_COUNT];
	/* When the last vector uop left the queue for its scheduler, and how full that was then. */
	guint64 admit_cycle;
	guint admitted;
	guint pending[UARCH_MAX_PORTS];
	guint64 turns, last_turn[UARCH_MAX_PORTS];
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

static guint64 take_slot(Slots *slots, guint width, guint64 earliest)
{
	if (slots->used == width || slots->cycle < earliest)
		*slots = (Slots){ MAX(slots->cycle + 1, earliest), 0 };
	slots->used++;
	return slots->cycle;
}

static void next_admit_cycle(Simulation *simulation)
{
	Run *run = &simulation->run;

	run->admitted -= cycle_at(simulation, ++run->admit_cycle)->leaving[SCHEDULER_VECTOR];
}

/* Vector uops queue in order for their scheduler, while dispatch and their loads go ahead. */
static guint64 admit_vector_uop(Simulation *simulation)
{
	Run *run = &simulation->run;

	while (run->admitted >= run->graph->uarch->vector_scheduler_size)
		next_admit_cycle(simulation);
	return run->admit_cycle;
}

/* Returns the dispatch slots that were left unused. */
static guint next_dispatch_cycle(Simulation *simulation)
{
	Run *run = &simulation->run;
	guint unused = run->issue_width - run->dispatch.used;

	*cycle_at(simulation, run->dispatch.cycle) = (Cycle){ 0 };
	run->dispatch = (Slots){ run->dispatch.cycle + 1, 0 };

	if (run->admit_cycle < run->dispatch.cycle)
		next_admit_cycle(simulation);

	const Cycle *now = cycle_at(simulation, run->dispatch.cycle);

	for (guint32 left = now->busy_ports & run->early_ports; left; left &= left - 1)
		run->pending[__builtin_ctz(left)]--;
	for (guint i = 0; i < SCHEDULER_COUNT; i++)
		run->waiting[i] -= now->leaving[i];
	return unused;
}

static guint scheduler_of(const Run *run, const Operation *operation)
{
	return operation->is_vector && run->graph->uarch->vector_scheduler_size ? SCHEDULER_VECTOR
										: SCHEDULER_MAIN;
}

static guint scheduler_size(const Uarch *uarch, guint scheduler)
{
	return scheduler == SCHEDULER_VECTOR
		       ? uarch->vector_scheduler_size + uarch->vector_queue_size
		       : uarch->scheduler_size;
}

static void dispatch_uop(Simulation *simulation, guint scheduler)
{
	Run *run = &simulation->run;
	const Uarch *uarch = run->graph->uarch;
	guint64 fetched = take_slot(&run->fetch, uarch->fetch_width, 0);
	guint size = scheduler_size(uarch, scheduler);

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
	run->fetch = (Slots){ MAX(run->fetch.cycle + 1, run->next_line_cycle), 0 };
	run->next_line_cycle = run->fetch.cycle;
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

/* Dispatch picks the port, by coarse counts of the uops that wait for each, and else in turn. */
static guint32 bind_port(Run *run, guint32 ports, guint pending_step)
{
	guint best = 0;
	guint64 least = G_MAXUINT64;

	for (guint32 left = ports; left; left &= left - 1) {
		guint port = __builtin_ctz(left);
		guint64 rank =
			(guint64)(run->pending[port] / pending_step) << 48 | run->last_turn[port];

		if (rank < least) {
			least = rank;
			best = port;
		}
	}
	run->last_turn[best] = ++run->turns;
	return 1U << best;
}

static guint least_loaded(const Run *run, guint32 ports)
{
	guint best = __builtin_ctz(ports);

	for (guint32 left = ports & (ports - 1); left; left &= left - 1)
		if (run->port_cycles[__builtin_ctz(left)] < run->port_cycles[best])
			best = __builtin_ctz(left);
	return best;
}

/* Those of some ports that can start a uop in a cycle, and deliver its result on time. */
static guint32 free_ports(Simulation *simulation, guint32 ports, guint64 cycle, guint latency)
{
	ports &= ~book(simulation, cycle)->busy_ports;
	return ports && latency ? ports & ~book(simulation, cycle + latency)->result_ports : ports;
}

/* How the uops of a node compete for ports that are bound at dispatch. */
typedef struct {
	guint pending_step;
	guint latency; /* 0 if its result cannot collide with another's */
} Rivalry;

static Rivalry rivalry_of(const Node *node, const Operation *operation)
{
	if (node->kind != NODE_EXECUTE)
		return (Rivalry){ ACCESS_PENDING_STEP, 0 };
	if (operation->is_vector)
		return (Rivalry){ VECTOR_PENDING_STEP, 0 };
	return (Rivalry){ INTEGER_PENDING_STEP, operation->divider_cycles > 0 ? 0 : node->latency };
}

static guint64 issue_uop(Simulation *simulation, guint32 ports, guint64 cycle, Rivalry rivalry,
			 TraceEntry *entry)
{
	guint latency = ports & simulation->run.early_ports ? rivalry.latency : 0;
	Run *run = &simulation->run;

	guint32 choices = 0;

	if (ports & run->early_ports)
		ports = bind_port(run, ports, rivalry.pending_step);
	while (!(choices = free_ports(simulation, ports, cycle, latency)))
		cycle++;

	guint chosen = least_loaded(run, choices);

	cycle_at(simulation, cycle)->busy_ports |= 1U << chosen;
	if (latency)
		cycle_at(simulation, cycle + latency)->result_ports |= 1U << chosen;
	run->pending[chosen] += cycle > run->dispatch.cycle;
	if (entry)
		entry->port_uops[chosen]++;
	return cycle;
}

/* Takes a unit's earliest free time from a cycle on, and returns when that starts. */
static guint64 book_unit(Simulation *simulation, guint unit, float cycles, guint64 cycle)
{
	guint ticks = (guint)(cycles * UNIT_TICKS);

	while (book(simulation, cycle)->unit_ticks[unit] == UNIT_TICKS)
		cycle++;
	for (guint64 at = cycle; ticks; at++) {
		guint8 *booked = &book(simulation, at)->unit_ticks[unit];
		guint taken = MIN(ticks, (guint)(UNIT_TICKS - *booked));

		*booked += taken;
		ticks -= taken;
	}
	return cycle;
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

/* Returns the cycle in which the node has every unit that it needs. */
static guint64 book_units(Simulation *simulation, const Operation *operation, const Node *node,
			  guint64 cycle)
{
	float access_cycles = simulation->run.graph->uarch->narrow_access_cycles;

	if (node->kind == NODE_EXECUTE)
		return operation->divider_cycles > 0 ? book_unit(simulation, operation->divider,
								 operation->divider_cycles, cycle)
						     : cycle;
	if (access_cycles > 0 && node->size_bytes < 32)
		cycle = book_unit(simulation, UNIT_CACHE,
				  access_cycles * (float)node->stage.repeats, cycle);
	if (node->blocking_cycles)
		cycle = book_unit(simulation, UNIT_FORWARDING, (float)node->blocking_cycles, cycle);
	return cycle;
}

/* Returns the cycle from which the node's latency counts, and raises *last to that of its last
 * uop. A form's latency already covers the time that its own uops take to issue. */
static guint64 issue_node(Simulation *simulation, const Step *step, const Node *node, guint64 cycle,
			  guint64 *last, TraceEntry *entry)
{
	guint line_offset = (node->line_offset + simulation->run.iteration * node->line_step) %
			    CACHE_LINE_BYTES;
	guint repeats = node->stage.repeats + (line_offset + node->size_bytes > CACHE_LINE_BYTES);
	Rivalry rivalry = rivalry_of(node, &step->operation);
	guint64 earliest = book_units(simulation, &step->operation, node, cycle), start = earliest;

	for (guint i = 0; i < node->stage.count; i++) {
		const PortUse *use = &node->stage.uses[i];
		guint64 at = MAX(earliest, simulation->run.dispatch.cycle);

		for (guint uop = 0; uop < use->uops * repeats; uop++) {
			at = issue_uop(simulation, use->ports, at, rivalry, entry);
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
	simulation->run.admitted +=
		scheduler == SCHEDULER_VECTOR && until > simulation->run.admit_cycle;
}

/* Returns the cycle by which all of the node is done. */
static guint64 run_node(Simulation *simulation, const Step *step, guint index, TraceEntry *entry)
{
	Run *run = &simulation->run;
	const Node *node = &run->graph->nodes[index];
	guint scheduler = node->kind == NODE_LOAD || !node->stage.count
				  ? SCHEDULER_MAIN
				  : scheduler_of(run, &step->operation);
	guint64 admitted =
		scheduler == SCHEDULER_VECTOR ? admit_vector_uop(simulation) : run->dispatch.cycle;
	guint64 ready = MAX(inputs_ready(run, node), admitted + 1), last = 0;
	guint64 issued = issue_node(simulation, step, node, ready, &last, entry);
	/* The renamer hands on a value that it need not load; the load only checks it. */
	guint64 result = node->latency ? issued + node->latency : ready;

	*result_of(run, run->iteration, index) = result;
	hold_scheduler(simulation, scheduler, last);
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

	if (uarch->fetches_one_line)
		run->next_line_cycle += step->new_lines;
	for (guint uop = 0; uop < step->operation.uops; uop++)
		dispatch_uop(simulation, scheduler_of(run, &step->operation));
	if (step->is_taken_branch)
		take_branch(run);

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

Progress simulation_progress(const Simulation *simulation)
{
	const Run *run = &simulation->run;
	double share = 0;

	for (guint i = 0; i < SCHEDULER_COUNT; i++)
		if (run->waiting[i])
			share = fmax(share, (double)run->waiting[i] /
						    scheduler_size(run->graph->uarch, i));
	return (Progress){
		.scheduler_share = share,
		.dispatch_cycles = (double)run->dispatch.cycle,
		.retire_cycles = (double)run->retire.cycle,
		.stall_cycles = (double)run->stall_slots / run->issue_width,
		.scheduler_full_cycles = (double)run->scheduler_full_slots / run->issue_width,
	};
}
