/* daemon/events/duty.h
 *
 * The part of the time in which an event really counts. It stands still while the kernel lends its
 * counter to another event, and while it is throttled for sampling too fast. Its samples must then
 * stand for that time too.
 */
#pragma once

#include "daemon/events/perf_event.h"
#include "daemon/events/timeline.h"

/* All zeros is that of a new event. */
typedef struct {
	PerfReading last;
	guint64 throttled_ns; /* Since the last reading. */
	guint64 throttled_at_ns;
	double extra; /* The time that it stood still, for each unit in which it counted. */
	guint64 resumed_from_ns; /* When the throttling began that ended after the last sample. */
} Duty;

/* Takes a PERF_RECORD_THROTTLE or a PERF_RECORD_UNTHROTTLE, and ignores any other. */
void duty_take_record(Duty *duty, const struct perf_event_header *record);

/* Adds a RECORD_STARVATION if the event has long had no counter, so that no sample can stand for
 * that time. */
void duty_update(Duty *duty, PerfReading now, Timeline *timeline);

/* What a sample's weight is multiplied by. */
static inline double duty_scale(const Duty *duty)
{
	return 1 + duty->extra;
}

/* In place of those two for a timer, which may go on with only a part of its period once it is let
 * run again. Such a tick stands for the time since the one that was throttled. */
double duty_scale_tick(Duty *duty, guint64 time_ns, guint64 period_ns);
