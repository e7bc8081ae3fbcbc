/* daemon/events/breakpoints.h
 *
 * A group of hardware execute breakpoints on one thread. The kernel holds each to its own limit of
 * hits, and all to a limit of the thread's CPU time, so the thread never depends on this process
 * to get back to full speed. A hit writes a record to a ring, and sends no signal.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"
#include "daemon/burst_protocol.h"

typedef struct Breakpoints Breakpoints;

/* Reserves the debug registers, and arms nothing. NULL with errno set if it cannot: ENOSPC where
 * they are taken. */
Breakpoints *breakpoints_create(const BurstRequest *request);
void breakpoints_destroy(Breakpoints *breakpoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakpoints, breakpoints_destroy)

bool breakpoints_arm(Breakpoints *breakpoints);
/* Returns the thread's CPU time since they were last armed. */
guint64 breakpoints_disarm(Breakpoints *breakpoints);
/* With their whole limits, once they have been disarmed and then drained. False if they are
 * used up: one has reached its limit. */
bool breakpoints_arm_again(Breakpoints *breakpoints);
bool breakpoints_are_used_up(const Breakpoints *breakpoints);

/* Readable when they are over, at the doorstep, and when the ring is half full. Hung up once the
 * thread has ended. */
Fd breakpoints_wakeup_fd(const Breakpoints *breakpoints);

/* Appends the new BurstHits. */
void breakpoints_drain(Breakpoints *breakpoints, GByteArray *hits);
/* As of the last drain: when the time was up or the first point had its last hit; or 0. */
guint64 breakpoints_over_ns(const Breakpoints *breakpoints);
/* As of the last drain, by what the request says of its doorstep. */
bool breakpoints_began_outside(const Breakpoints *breakpoints);

/* The kernel takes some 10 ms to open the first event on any thread, by when a job has moved on.
 * While this one is open, others take no such time. -1 if it cannot be opened. */
Fd breakpoints_keep_ready(void);

/* What a hit costs a thread here, by trial on this one; 0 if breakpoints do not work, or are not
 * safe. */
double breakpoints_measure_hit_ns(void);
