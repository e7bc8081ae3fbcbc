/* daemon/events/side_band.h
 *
 * perf's records of which code is mapped where, from every CPU. They tell of all processes; each
 * session keeps those of its own.
 */
#pragma once

#include "daemon/events/timeline.h"

typedef struct SideBand SideBand;

/* `on_filling` is called from the main loop when a ring should be drained early. */
SideBand *side_band_create(const GArray *cpus, GSourceFunc on_filling, void *context,
			   GError **error);
void side_band_destroy(SideBand *side_band);

void side_band_drain(SideBand *side_band, Timeline *timeline);
