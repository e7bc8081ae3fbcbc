/* daemon/worker/bursts/gauge.h
 *
 * One thing that bursts measure again and again: a block's executions for each of another, or in
 * a unit of time. It keeps the ledger up to date, and knows what another burst would be worth.
 */
#pragma once

#include "daemon/worker/bursts/nest.h"
#include "daemon/worker/bursts/ratio.h"
#include "daemon/worker/bursts/strobe.h"
#include "daemon/worker/bursts/window.h"
#include "daemon/worker/counts/ledger.h"

typedef struct {
	EvidenceKey key;
	double spent_hits;
	guint64 tried_ns;
	bool is_out;	   /* A request for it is with the daemon. */
	double importance; /* The share of the time whose count depends on it, as last planned. */

	/* For a ratio. */
	Ratio *ratio;
	Meter *meter; /* Or NULL. */
	bool is_loop;
	double round_ns; /* How long a round takes in a burst, without its hits; 0 if unknown. */
	bool is_too_dear;

	/* For a rate. */
	Strobe *strobe;	    /* Or NULL. */
	EvidenceSums timed; /* By windows. */
	EvidenceSums rate;  /* The ledger's: that of windows or of strobes, whichever is better. */
	bool is_strobed;
	double gap_ns; /* From one hit to the next; 0 if unknown, and infinite if too long to see.
			*/
	double spacing_ns; /* The part of that in its loop or function; 0 until it is timed. */
	guint64 surveyed_ns;
} Gauge;

typedef struct Gauges Gauges;

/* Borrows the ledger. */
Gauges *gauges_create(Ledger *ledger);
void gauges_destroy(Gauges *gauges);

/* Both make it if it is new. It lives as long as the Gauges. */
Gauge *gauges_find_ratio(Gauges *gauges, const Rung *block, const Rung *per);
Gauge *gauges_find_rate(Gauges *gauges, const Rung *block);

void gauges_add_rounds(Gauges *gauges, Gauge *gauge, const Rounds *rounds, double time_share);
void gauges_add_window(Gauges *gauges, Gauge *gauge, WindowResult window, double hit_weight);
/* One strobe serves every loop that its ticks fell in. */
void gauges_add_ticks(Gauges *gauges, const BurstRequest *request, const BurstReport *report,
		      double weight_per_ns);

/* The gauge for which this is greatest should be next. */
double gauge_urgency(const Gauge *gauge, guint64 now_ns);
