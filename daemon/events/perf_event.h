/* daemon/events/perf_event.h
 *
 * Describes and opens the perf events that perfd uses.
 */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/fd.h"

/* A disabled sampling event for a SOURCE_. With a `cpu` other than -1, it names that CPU's PMU
 * where cores differ. */
struct perf_event_attr perf_event_describe(guint source, guint64 period, int cpu);

/* At this level Intel's PEBS gives the next instruction and the registers as they are there. At the
 * next, its address is one instruction older than its registers, and stacks would be misread. */
#define MAX_PRECISE_IP 1
void perf_event_set_precision(struct perf_event_attr *attr, guint precise_ip);

/* Sets errno too. A `tid` of 0 is this thread, and -1 any; a `cpu` of -1 is any. */
Fd perf_event_open(struct perf_event_attr *attr, int tid, int cpu, GError **error);
/* On any CPU. With a `leader` of -1 it begins a group. */
Fd perf_event_open_in_group(struct perf_event_attr *attr, int tid, Fd leader, GError **error);

typedef struct {
	guint64 count;
	guint64 enabled_ns;
	guint64 running_ns; /* Less, where the kernel shares the counters among more events. */
} PerfReading;

/* Of an event from perf_event_describe; with `inherit`, its children's are included. */
bool perf_event_read(Fd event, PerfReading *reading);

/* The highest rate at which the kernel now lets an event sample. */
double perf_event_rate_limit_hz(void);
