/* daemon/worker/bursts/ladder.h
 *
 * A nest, with what is known so far of each rung: its count without bursts, and its gauges.
 */
#pragma once

#include "daemon/worker/bursts/gauge.h"
#include "daemon/worker/counts/counting.h"

/* A count with this error needs no bursts. */
#define LADDER_GOOD_ERROR 0.03

typedef struct {
	const Counting *counting;
	const Estimate *unaided; /* The counts without breakpoints. */
	Gauges *gauges;
	double hit_cost_ns;
	const Nest *nest;
} Ladder;

const Census *ladder_census(const Ladder *ladder);
const Rung *ladder_rung(const Ladder *ladder, guint rung);

/* Of a block's count without bursts, less what more samples will take away; infinite for none. */
double ladder_find_lasting_error(const Ladder *ladder, BlockId block);

Gauge *ladder_rate(const Ladder *ladder, guint rung);
/* Of the rung below to this one; NULL where flow needs no help, as across a direct call. */
Gauge *ladder_link(const Ladder *ladder, guint rung);
/* Whether a count of this rung could come down to the one below. */
bool ladder_can_reach(const Ladder *ladder, guint rung);
/* The part of this rung's time that the one below has. */
double ladder_find_share_of_outer(const Ladder *ladder, guint rung);

/* An instruction that runs as often as a rung, and at which it can be timed; or 0. */
guint64 ladder_find_timing_addr(const Ladder *ladder, guint rung);
/* How much a rung's laps vary by the trips of the nearest loop below it. */
double ladder_find_work_variation(const Ladder *ladder, guint rung);
