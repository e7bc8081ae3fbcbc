#include "daemon/events/duty.h"

#include "base/clock.h"
#include "daemon/events/perf_record.h"

/* The kernel takes turns every few milliseconds; a shorter span would show one turn only. */
#define SHORTEST_SPAN_NS (20 * 1000 * 1000)
/* Throttling ends at the next tick. If the record of that comes later, the thread was asleep. */
#define LONGEST_THROTTLE_NS (10 * 1000 * 1000)
/* With less of the time than this, an event's few samples say nothing about the rest. */
#define LEAST_PART 0.02
/* The times of an event and its children are not read at one moment. */
#define NOISE 0.01

void duty_take_record(Duty *duty, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_THROTTLE) {
		duty->throttled_at_ns = perf_record_stamp(record).time_ns;
	} else if (record->type == PERF_RECORD_UNTHROTTLE && duty->throttled_at_ns) {
		guint64 paused_ns = perf_record_stamp(record).time_ns - duty->throttled_at_ns;

		duty->throttled_ns += MIN(paused_ns, LONGEST_THROTTLE_NS);
		duty->resumed_from_ns = duty->throttled_at_ns;
		duty->throttled_at_ns = 0;
	}
}

double duty_scale_tick(Duty *duty, guint64 time_ns, guint64 period_ns)
{
	guint64 since_ns = duty->resumed_from_ns ? time_ns - duty->resumed_from_ns : 0;

	duty->resumed_from_ns = 0;
	return (double)CLAMP(since_ns, period_ns, period_ns + LONGEST_THROTTLE_NS) /
	       (double)period_ns;
}

static void add_starvation(Timeline *timeline, guint64 starved_ns)
{
	StarvationRecord *record = timeline_add(
		timeline, (Record){ RECORD_STARVATION, sizeof(*record), 0, clock_now_ns() });

	record->starved_ns = starved_ns;
}

void duty_update(Duty *duty, PerfReading now, Timeline *timeline)
{
	double enabled_ns = (double)now.enabled_ns - (double)duty->last.enabled_ns;
	double running_ns = (double)now.running_ns - (double)duty->last.running_ns;
	double counted_ns = running_ns - (double)duty->throttled_ns;

	if (enabled_ns < SHORTEST_SPAN_NS)
		return;
	duty->last = now;
	duty->throttled_ns = 0;
	if (running_ns < LEAST_PART * enabled_ns) {
		add_starvation(timeline, (guint64)enabled_ns);
		duty->extra = 0;
		return;
	}
	duty->extra = enabled_ns / MAX(counted_ns, LEAST_PART * enabled_ns) - 1;
	if (duty->extra < NOISE)
		duty->extra = 0;
}
