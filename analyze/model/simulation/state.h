/* analyze/model/simulation/state.h
 *
 * What the stages of a Simulation share. dispatch.c is the part of the core that works in order,
 * issue.c and units.c the part that does not, and simulation.c takes each instruction through both.
 */
#pragma once

#include "analyze/model/machine.h"
#include "analyze/model/simulation/simulation.h"

/* A power of two. No uop issues further than this ahead of dispatch, since dispatch waits. */
#define CALENDAR_CYCLES 8192
/* A power of two, above any reorder buffer's size. */
#define RETIRE_HISTORY 1024

/* What does one thing at a time, beside the dividers. */
enum {
	UNIT_FORWARDING = DIVIDER_COUNT, /* the wait for a store that cannot forward */
	UNIT_CACHE,
	UNIT_STORE,  /* the writing of a line */
	UNIT_ALU,    /* all of them, at the pace that they keep up */
	UNIT_SOURCE, /* the reading of vectors for stores and third sources */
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
	guint vector_slots;	 /* those used in this cycle of dispatch */
	guint64 next_line_cycle; /* the first in which another line of code can be fetched */

	guint taken_branches; /* in this cycle of fetch */
	guint waiting[SCHEDULER_COUNT];
	/* When the last vector uop left the queue for its scheduler, and how full that was then. */
	guint64 admit_cycle;
	guint admitted;
	bool is_crowded; /* that scheduler is taken to be full, as it will be in time */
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

/* dispatch.c */

/* Waits until its uops are fetched and there is room for them. */
void dispatch_step(Simulation *simulation, const Step *step, guint scheduler);
/* Returns the dispatch slots that were left unused. */
guint dispatch_next_cycle(Simulation *simulation);
/* Vector uops queue in order for their scheduler, while dispatch and their loads go ahead. Returns
 * the cycle in which the next one gets in. */
guint64 dispatch_admit_vector_uop(Simulation *simulation);
void dispatch_hold_scheduler(Simulation *simulation, guint scheduler, guint64 until);
guint dispatch_scheduler_size(const Uarch *uarch, guint scheduler);

/* units.c */

/* Returns the cycle in which the node has every unit that it needs. */
guint64 units_book(Simulation *simulation, const Operation *operation, const Node *node,
		   guint64 cycle);

/* issue.c */

/* Returns the cycle from which the node's latency counts, and raises *last to that of its last
 * uop. A form's latency already covers the time that its own uops take to issue. */
guint64 issue_node(Simulation *simulation, const Step *step, const Node *node, guint64 cycle,
		   guint64 *last, TraceEntry *entry);

static inline guint64 take_slot(Slots *slots, guint width, guint64 earliest)
{
	if (slots->used == width || slots->cycle < earliest)
		*slots = (Slots){ MAX(slots->cycle + 1, earliest), 0 };
	slots->used++;
	return slots->cycle;
}

static inline Cycle *cycle_at(Simulation *simulation, guint64 cycle)
{
	return &simulation->calendar[cycle % CALENDAR_CYCLES];
}

/* The calendar's entry for a cycle. Dispatch stalls until that cycle is within its reach. */
static inline Cycle *book(Simulation *simulation, guint64 cycle)
{
	Run *run = &simulation->run;

	while (cycle >= run->dispatch.cycle + CALENDAR_CYCLES)
		run->stall_slots += dispatch_next_cycle(simulation);
	run->last_booked_cycle = MAX(run->last_booked_cycle, cycle);
	return cycle_at(simulation, cycle);
}
