/* The core's out-of-order part: which port and cycle each uop gets. */
#include "analyze/model/simulation/state.h"

/* How coarsely dispatch sees the uops that wait for a port; fitted on Zen 3. It deals out stores
 * and, on most cores, vector work in turn, however many wait. */
#define LOAD_PENDING_STEP 2
#define INTEGER_PENDING_STEP 4
#define IN_TURN G_MAXUINT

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

static Rivalry rivalry_of(const Uarch *uarch, const Node *node, const Operation *operation)
{
	if (node->kind == NODE_LOAD)
		return (Rivalry){ LOAD_PENDING_STEP, 0 };
	if (node->kind == NODE_STORE)
		return (Rivalry){ IN_TURN, 0 };
	if (operation->is_vector)
		return (Rivalry){ uarch->vector_pending_step ?: IN_TURN, 0 };
	return (Rivalry){ INTEGER_PENDING_STEP, operation->divider_cycles > 0 ? 0 : node->latency };
}

/* Returns the cycle, and narrows *ports to one if dispatch binds them. */
static guint64 issue_uop(Simulation *simulation, guint32 *ports, guint64 cycle, Rivalry rivalry,
			 TraceEntry *entry)
{
	Run *run = &simulation->run;
	bool is_early = *ports & run->early_ports;
	guint latency = is_early ? rivalry.latency : 0;
	guint32 choices = 0;

	if (is_early)
		*ports = bind_port(run, *ports, rivalry.pending_step);
	while (!(choices = free_ports(simulation, *ports, cycle, latency)))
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

guint64 issue_node(Simulation *simulation, const Step *step, const Node *node, guint64 cycle,
		   guint64 *last, TraceEntry *entry)
{
	guint line_offset = (node->line_offset + simulation->run.iteration * node->line_step) %
			    CACHE_LINE_BYTES;
	bool straddles = line_offset + node->size_bytes > CACHE_LINE_BYTES;
	const Uarch *uarch = simulation->run.graph->uarch;
	Rivalry rivalry = rivalry_of(uarch, node, &step->operation);
	guint64 earliest = units_book(simulation, &step->operation, node, cycle), start = earliest;

	for (guint i = 0; i < node->stage.count; i++) {
		const PortUse *use = &node->stage.uses[i];
		guint64 at = MAX(earliest, simulation->run.dispatch.cycle);

		for (guint uop = 0; uop < use->uops * node->stage.repeats; uop++) {
			guint32 ports = use->ports;

			at = issue_uop(simulation, &ports, at, rivalry, entry);
			if (!uop)
				start = MAX(start, at);
			/* The access to the second line goes down the same pipe, and is of one half
			 * only where a pipe is as wide as a line. */
			if (straddles && !(uop && uarch->has_full_512))
				at = issue_uop(simulation, &ports, at, rivalry, entry);
		}
		*last = MAX(*last, at);
	}
	return start;
}
