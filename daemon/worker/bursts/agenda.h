/* daemon/worker/bursts/agenda.h
 *
 * Chooses what the next burst measures. For each hot loop that has no good count without
 * breakpoints, it climbs the nest to the first block that has one, or else to one that an uneven
 * odometer or a window can time. Each ratio on the way needs bursts, as do that timing and the
 * loop's hot branches.
 */
#pragma once

#include "daemon/worker/bursts/gauge.h"
#include "daemon/worker/counts/counting.h"

typedef enum {
	ERRAND_SURVEY, /* Finds out how often some rungs run, the outermost last. */
	ERRAND_WINDOW,
	ERRAND_ROUNDS,
	ERRAND_PACE, /* Finds out how far an uneven odometer moves in an iteration. */
} ErrandKind;

typedef struct {
	ErrandKind kind;
	Nest nest;
	guint outer;	  /* For rounds, the nest's rung that marks them. */
	bool reads_stack; /* For a pace. */
	guint count;
	Rung blocks[BURST_MAX_POINTS];
	Gauge *gauges[BURST_MAX_POINTS];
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
