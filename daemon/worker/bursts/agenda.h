/* daemon/worker/bursts/agenda.h
 *
 * Chooses what the next burst measures: the most urgent of what the hot loops need that have no
 * good count without breakpoints.
 */
#pragma once

#include "daemon/worker/bursts/climb.h"

typedef struct {
	ErrandKind kind;
	Nest nest;
	guint outer;	  /* For rounds, the nest's rung that marks them. */
	bool reads_stack; /* For a pace. */
	guint count;
	Rung blocks[BURST_MAX_POINTS];
	Gauge *gauges[BURST_MAX_POINTS];
	guint64 timing_addrs[BURST_MAX_POINTS]; /* For a survey. */
} Errand;

typedef struct {
	double hit_cost_ns;
	bool may_open_window;
	bool has_spare_credit;
} Leeway;

typedef struct Agenda Agenda;

/* Borrows both. */
Agenda *agenda_create(Counting *counting, Gauges *gauges);
void agenda_destroy(Agenda *agenda);

/* The HotLoops that need bursts. They are worked out anew ever more seldom. */
const GArray *agenda_list_loops(Agenda *agenda);

/* `nests` has one for each of those loops, with no rungs where no thread was lately seen in it.
 * Gauges that are out are passed over. False if there is nothing to do, or nothing nearly as urgent
 * as those. */
bool agenda_choose(Agenda *agenda, const Nest *nests, Leeway leeway, Errand *errand);
