/* daemon/worker/bursts/climb.h
 *
 * What bursts must measure for one hot loop. It climbs the nest to the rung whose count or timing
 * promises the least error. Each ratio on the way needs bursts, as do that timing and the loop's
 * hot branches.
 */
#pragma once

#include "daemon/worker/bursts/prospect.h"

/* A gauge that wants a burst. */
typedef struct {
	ErrandKind kind;
	const Nest *nest;
	guint outer;
	Rung block;
	Gauge *gauge;
} Want;

/* The ladder need have no nest. */
bool climb_is_needed(const Ladder *ladder, const HotLoop *loop);
/* Appends Wants. The ladder's nest is that loop's. */
void climb_add_wants(const Ladder *ladder, const HotLoop *loop, GArray *wants);
