/* tools/stopwatch.h
 *
 * Counts core cycles with no PMU, by timing work against a chain of adds, each of one cycle.
 * x86-64 only.
 */
#pragma once

#include <glib.h>

typedef struct {
	double overhead_ticks;
	double ticks_per_cycle;
} Stopwatch;

/* The clock rate drifts, so set the stopwatch just before each use. */
Stopwatch stopwatch_set(void);

/* The least of many runs, since noise only ever adds time. They go on for at least
 * `sustain_cycles`: when work suddenly gets dense, a core may throttle it for 100,000 cycles. */
double stopwatch_cycles(const Stopwatch *stopwatch, void (*work)(void *), void *data,
			guint sustain_cycles);

/* The best figure from several rounds of those. Sorts them. It is not the very least, which may
 * come from a round whose stopwatch was disturbed. */
double stopwatch_best(double *cycles, guint rounds);
