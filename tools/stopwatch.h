/* tools/stopwatch.h
 *
 * Counts core cycles with no PMU, by timing work against a chain of adds, each of one cycle.
 * x86-64 only.
 */
#pragma once

#include <glib.h>

/* The least of many runs, since noise only ever adds time. They go on until the least has stood
 * for `sustain_cycles`. When work suddenly gets dense, a core may throttle it to half its speed,
 * and then let go by a sixteenth every few million cycles. */
double stopwatch_cycles(void (*work)(void *), void *data, guint sustain_cycles);

/* The best figure from several rounds of that. Sorts them. It is not the very least, which may
 * come from a round whose chain of adds was disturbed. */
double stopwatch_best(double *cycles, guint rounds);
