/* daemon/worker/bursts/gauge.h
 *
 * One thing that bursts measure again and again: a block's executions for each of another, or in
 * a unit of time. It keeps the ledger up to date, and knows what another burst would be worth.
 */
#pragma once

#include "daemon/worker/bursts/ratio.h"
#include "daemon/worker/bursts/stopwatch.h"
#include "daemon/worker/bursts/window.h"
#include "daemon/worker/counts/mileage.h"

typedef enum {
	BY_WINDOWS,
	BY_PACES,
	BY_LAPS,
} RateMethod;

typedef struct {
	EvidenceKey key;
	double spent_hits;
	guint64 tried_ns;
	/* How much of their time its bursts do without, after the daemon found them too dear. */
	double thrift;
	double unmet_error; /* From where its bursts begin. */
	bool is_elusive;    /* A burst was lost by beginning outside its loop. */
	bool is_out;	    /* A request for it is with the daemon. */
	double importance;  /* The share of the time whose count depends on it, as last planned. */

	/* For a ratio. */
	Ratio *ratio;
	Meter *meter; /* Or NULL. */
	/* A list's meter waits here until the list has proved to stay as it is, and to be long. */
	Meter *list_meter;
	bool entry_marks_rounds; /* The meter's runs once in each. */
	guint links_tried;
	guint links_found;
	bool is_loop;
	double round_ns;   /* How long a round takes in a burst, without its hits; 0 if unknown. */
	guint blank_count; /* Of bursts before the first round. */
	bool is_too_dear;
	EvidenceSums carry;   /* A carried counter's advance for each iteration, by bursts. */
	double carried_error; /* Of the rate that that gives; 0 while it gives none. */

	/* For a rate. */
	Ratio *pace;	       /* Of an uneven odometer; or NULL. */
	EvidenceSums timed;    /* By windows. */
	guint scouting_count;  /* Bursts that have looked for one. */
	guint64 scouted_ns;    /* When the last of them did. */
	double scouted_hit_ns; /* What its hits cost; 0 without any. */
	bool reads_clock;      /* The odometer that it found has proved to be one. */
	Stopwatch stopwatch;
	EvidenceSums rate; /* The ledger's, by the method that is best. */
	RateMethod method;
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
void gauges_add_blank(Gauges *gauges, Gauge *gauge, double outside_share);
void gauges_add_loss(Gauges *gauges, Gauge *gauge);
void gauges_add_window(Gauges *gauges, Gauge *gauge, WindowResult window, double hit_weight);
/* These two give a rate with the next gauges_publish_rates. */
void gauge_add_paces(Gauge *gauge, const Rounds *paces);
void gauge_add_carry(Gauge *gauge, const Rounds *rounds);
/* For a unit of the samples' weight. `speed` is that of the uneven odometer. Empty if they give
 * none. */
EvidenceSums gauge_find_paced_rate(Gauge *gauge, PairRate speed, double weight_per_ns);
/* `speed` is that of the loop's carried counter, and `outer_speed` that of the loop around it.
 * Empty if they give none. */
EvidenceSums gauge_find_carried_rate(const Gauge *gauge, PairRate speed, PairRate outer_speed);
/* Works the rates of laps, paces and carried counters out anew. They rest on other bursts and on
 * the samples too, so they change without a burst of their own. */
void gauges_publish_rates(Gauges *gauges, const Mileage *mileage, double weight_per_ns);
/* Takes the hits of a burst that counted a list's links one by one, at the point `header`. */
void gauge_check_list(Gauge *gauge, ListSource source, const BurstReport *report, guint header);

/* Takes whether the daemon found its last request too dear. */
void gauge_note_price(Gauge *gauge, bool was_too_dear);

/* The gauge for which this is greatest should be next. */
double gauge_urgency(const Gauge *gauge, guint64 now_ns);
