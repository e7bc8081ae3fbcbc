/* daemon/events/perf_ring.h
 *
 * The buffer into which the kernel writes a perf event's records.
 */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/fd.h"

typedef struct PerfRing PerfRing;
typedef void PerfRecordHandler(const struct perf_event_header *record, void *context);

/* Takes the event. `size_bytes` is a power of two; the ring shrinks to fit the limit on locked
 * memory. */
PerfRing *perf_ring_create(Fd event, gsize size_bytes, GError **error);
void perf_ring_destroy(PerfRing *ring);

gsize perf_ring_size_bytes(const PerfRing *ring);
/* Returns whether the ring was so full that a mapping's record may have been lost. The kernel says
 * so itself only with its next record, which may never come. */
bool perf_ring_drain(PerfRing *ring, PerfRecordHandler *handler, void *context);
