/* daemon/worker/core_clock.h
 *
 * The clock at which the job really ran, from the time between its samples of cycles. A busy
 * machine runs slower than the idle one on which the daemon timed its adds.
 */
#pragma once

#include "daemon/protocol.h"

typedef struct CoreClock CoreClock;

CoreClock *core_clock_create(void);
void core_clock_destroy(CoreClock *clock);

/* In the order of their times. */
void core_clock_take(CoreClock *clock, const SampleRecord *sample);

/* 0 until enough samples have come. */
double core_clock_hz(const CoreClock *clock);
