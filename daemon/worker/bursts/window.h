/* daemon/worker/bursts/window.h
 *
 * Times a block that is rare enough: its hits in a stretch of time, against the part of that time
 * which the thread spent in the block's loop or function. The samples that tell which part come
 * later than the hits, so a window outlives its burst.
 */
#pragma once

#include "daemon/burst_protocol.h"
#include "daemon/worker/bursts/nest.h"
#include "daemon/worker/stacks.h"

typedef struct Window Window;

Window *window_create(const Rung *rung, guint tid);
void window_destroy(Window *window);

void window_take_sample(Window *window, const SampleRecord *sample, const Stack *stack);
void window_take_report(Window *window, const BurstReport *report);

typedef struct {
	double hits;
	double weight; /* The time in the loop or function, as samples weigh it. */
} WindowResult;

/* False until the report and all of its samples are in. `weight_per_ns` is 1 for the timer. */
bool window_read(const Window *window, double weight_per_ns, WindowResult *result);

/* How far the rate of a block may be off, however many windows there are. */
double window_find_error(double spacing, double hit_cost);
