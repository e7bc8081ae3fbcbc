/* daemon/worker/bursts/rounds.h
 *
 * A burst that counts blocks for each execution of one around them. A round lasts from one hit of
 * that block to the next. The burst is read up to a set number of rounds, not of hits, so
 * that long rounds are as likely to be seen whole as short ones.
 */
#pragma once

#include "analyze/counts/odometers/uneven.h"
#include "daemon/worker/bursts/meter.h"

#define ROUNDS_MAX 256
#define ROUNDS_MAX_COUNTED (BURST_MAX_POINTS - 1)

/* What one burst saw of one block. */
typedef struct {
	guint count;
	guint unbroken; /* So many of the first belong to the same run of the outer loop. */
	/* The round in which the burst began outlasted the limit. It is the only one, and at least
	 * this long. */
	bool is_cut;
	float executions[ROUNDS_MAX];
	/* Of runs whose successor showed where it starts: their trips, and how far a carried
	 * counter moved from start to start. */
	double carried_trips;
	double carried_advance;
} Rounds;

typedef struct {
	guint point; /* The block's own, or with a meter that of its loop's entry. */
	const Meter *meter;
	guint exits[METER_MAX_EXITS];
	/* Unless the size is 0, only the hits count whose return address is just after one of
	 * these. */
	guint64 caller_process_addr;
	guint64 caller_size_bytes;
} Counted;

typedef struct {
	BurstRequest request;
	guint counted_count;
	Counted counted[ROUNDS_MAX_COUNTED];
	guint doorstep; /* A point, or 0 for none. */
} RoundsPlan;

/* The caller sets the request's thread, hold and nearness. */
RoundsPlan rounds_plan(guint64 outer_process_addr, guint rounds);
void rounds_plan_add_block(RoundsPlan *plan, guint64 process_addr, guint hit_limit);
/* For a plan with nothing else, whose outer block has this size. It counts that block's calls of a
 * function, at an instruction where the return address is on top of the stack. */
void rounds_plan_add_callee(RoundsPlan *plan, guint64 process_addr, guint64 outer_size_bytes);
/* For a plan with nothing else. The meter is borrowed. */
void rounds_plan_add_meter(RoundsPlan *plan, const Meter *meter, guint64 bias);
/* Watches the way into the outer loop, if a point is left. The first rounds of a run are not
 * typical, so a burst that began outside is of no use, unless runs are short enough to be seen
 * whole. */
void rounds_plan_add_doorstep(RoundsPlan *plan, guint64 process_addr);

/* Of one counted block; none if the burst is of no use. */
Rounds rounds_read(const RoundsPlan *plan, guint counted, const BurstReport *report, Lists *lists);

/* How far an uneven register moved in each round, for a plan that counts no block. */
Rounds rounds_read_pace(Uneven uneven, const BurstReport *report);
