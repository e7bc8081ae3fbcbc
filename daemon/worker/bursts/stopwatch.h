/* daemon/worker/bursts/stopwatch.h
 *
 * A rung's rate, from the laps of many bursts. They are weighted as the rounds of a Ratio are.
 */
#pragma once

#include "daemon/worker/bursts/course.h"
#include "daemon/worker/bursts/ratio.h"

#define STOPWATCH_CALLERS 25

/* The bursts that waited for one call instruction. */
typedef struct {
	ElfVaddr address;
	guint lapless_count;
	bool is_timed;
} CallerTries;

/* It starts as zeros. */
typedef struct {
	Ratio *laps; /* NULL until there are any. */
	guint burst_count;
	guint lapless_count; /* Bursts that timed none, and are not among those. */
	CallerTries callers[STOPWATCH_CALLERS]; /* The major ones. */
	double lap_count;
	double timed_ns;
	double left_count;
	double lost_ns;
	Stragglers stragglers;
	Stragglers interrupts;
	double hit_ns;
	double excess; /* The greatest of the courses'. */
	/* How much the laps vary by their inner loop's trips alone, as bursts or samples show. */
	double work_variation;
} Stopwatch;

void stopwatch_clear(Stopwatch *stopwatch);

void stopwatch_add(Stopwatch *stopwatch, const Course *course, const Laps *laps);
/* For a nanosecond. Its scatter is widened by what the bursts may have missed or distorted. */
EvidenceSums stopwatch_find_rate(const Stopwatch *stopwatch);
/* Whether its bursts keep coming back with no lap, or with none from some caller. */
bool stopwatch_is_failing(const Stopwatch *stopwatch);
/* The part of its error that more laps will not take away, as far as they have shown it. */
double stopwatch_find_lost_share(const Stopwatch *stopwatch);
