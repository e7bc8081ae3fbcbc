/* daemon/events/ring_set.h
 *
 * A perf ring for each CPU.
 */
#pragma once

#include <stdbool.h>

#include "daemon/events/perf_ring.h"

typedef struct RingSet RingSet;

typedef struct {
	/* With this, the rings tell of every process's mappings. Without, they are empty until
	 * events are sent to them, and need no privilege. */
	bool all_mappings;
	gsize size_bytes;
	GSourceFunc on_filling; /* Called from the main loop when a ring should be drained early. */
	void *context;
} RingSetOptions;

RingSet *ring_set_create(const GArray *cpus, RingSetOptions options, GError **error);
void ring_set_destroy(RingSet *set);

/* Sends an event's records to the ring of its CPU, which is `cpus[index]`. */
bool ring_set_receive(RingSet *set, guint index, Fd event, GError **error);

/* Whether a CPU has been offline since the last call, if only for a moment. That ends its events
 * for good. Only for a set with `all_mappings`. */
bool ring_set_has_lost_a_cpu(RingSet *set);

/* Returns whether a ring was full, as perf_ring_drain does. */
bool ring_set_drain(RingSet *set, PerfRecordHandler *handler, void *context);
