/* daemon/worker/bursts/hit.h
 *
 * A burst's hit, as the recipes of the odometers read it.
 */
#pragma once

#include "analyze/counts/odometers/recipe.h"
#include "daemon/burst_protocol.h"

/* Borrows the stack bytes that follow the hit. */
static inline FrameState hit_frame(const BurstHit *hit, guint stack_bytes)
{
	FrameState frame = { .known = (1U << REGISTER_COUNT) - 1,
			     .stack = (const guint8 *)(hit + 1),
			     .stack_start = { hit->registers[REGISTER_RSP] },
			     .stack_bytes = stack_bytes };

	memcpy(frame.registers, hit->registers, sizeof(frame.registers));
	return frame;
}

/* For a hit with stack bytes, at a function's first instruction or at its last. */
static inline guint64 hit_return_addr(const BurstHit *hit)
{
	return *(const guint64 *)(hit + 1);
}

/* A thread's clock runs while it is put to sleep and woken, with interrupts off, and a timer then
 * finds another thread. This is as much of the burst's time as the samples may lack that way. */
static inline double report_unsampled_ns(const BurstReport *report)
{
	return 2.5 * report->hit_cost_ns * (double)report->sleeps;
}
