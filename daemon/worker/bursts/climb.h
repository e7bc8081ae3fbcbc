/* daemon/worker/bursts/climb.h
 *
 * What bursts must measure for one hot loop. It climbs the nest to the first block that has a
 * count, or else to the one whose timing promises the least error. Each ratio on the way needs
 * bursts, as do that timing and the loop's hot branches.
 */
#pragma once

#include "daemon/worker/bursts/gauge.h"
#include "daemon/worker/counts/counting.h"

typedef enum {
	ERRAND_SURVEY, /* Finds out how often some rungs run, the outermost last. */
	ERRAND_WINDOW,
	ERRAND_LAPS,
	ERRAND_ROUNDS,
	ERRAND_PACE, /* Finds out how far an uneven odometer moves in an iteration. */
} ErrandKind;

/* A gauge that wants a burst. */
typedef struct {
	ErrandKind kind;
	const Nest *nest;
	guint outer;
	Rung block;
	Gauge *gauge;
} Want;

typedef struct {
	const Counting *counting;
	const Estimate *unaided; /* The counts without breakpoints. */
	Gauges *gauges;
	double hit_cost_ns;
	const Nest *nest;
	GArray *wants;
} Climb;

/* It needs only the first two members. */
bool climb_is_needed(const Climb *climb, const HotLoop *loop);
/* The nest is that loop's. */
void climb_add_wants(Climb *climb, const HotLoop *loop);

/* An instruction that runs as often as a rung, and at which it can be timed; or 0. */
guint64 climb_find_timing_addr(const Climb *climb, guint rung);
