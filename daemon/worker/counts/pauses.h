/* daemon/worker/counts/pauses.h
 *
 * How long a sample holds up its thread, while the job runs. A second sample that comes sooner than
 * that finds the thread just as the first did. On a busy host, that time may be twice what a trial
 * showed, and close pairs cannot be read without it.
 */
#pragma once

#include "daemon/worker/counts/pairs.h"

#define PAUSE_BINS 32

/* All zeros is a new one. */
typedef struct {
	guint tried[PAUSE_BINS];
	guint still[PAUSE_BINS];
} Pauses;

void pauses_add(Pauses *pauses, Gap gap, bool is_still);
/* Its error is infinite until enough samples have come that close. */
SampleCost pauses_cost(const Pauses *pauses);
