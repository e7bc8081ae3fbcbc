/* daemon/control/burst.h
 *
 * One burst of breakpoints, from its request to its report. It holds on to the very thread that
 * was asked for, whoever gets that id later, and keeps account of what it costs.
 */
#pragma once

#include <sys/socket.h>

#include "daemon/events/breakpoints.h"

typedef struct Burst Burst;

bool burst_request_is_sound(const BurstRequest *request);

/* NULL, with the cause, if the process has no such thread or it is traced. */
Burst *burst_create(const BurstRequest *request, double hit_cost_ns, BurstOutcome *outcome);
void burst_destroy(Burst *burst);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Burst, burst_destroy)

const BurstRequest *burst_request(const Burst *burst);

/* While it waits, the samples tell where its thread is, and how much its breakpoints would slow. */
void burst_note_sample(Burst *burst, const SampleRecord *sample);
/* Whether they have told enough, and the thread is where the request wants it, or has been
 * there in passing since then. */
bool burst_is_due(const Burst *burst, guint64 since_ns);
/* For a moment at which it is due; of no size if any moment will do. */
Lookout burst_draw_lookout(const Burst *burst);
bool burst_lost_its_thread(Burst *burst, guint64 now_ns);

/* The most that it can cost, to the job and to the daemon. */
double burst_worst_cost_ns(const Burst *burst);
/* What it has cost so far. */
double burst_cost_ns(const Burst *burst);

/* Looks at the thread again: BURST_DONE if it lives and is not traced. */
BurstOutcome burst_check_thread(Burst *burst);

/* The caller has seen, since burst_create, that the process is the session's. BURST_DONE if the
 * breakpoints are armed. */
BurstOutcome burst_begin(Burst *burst, const struct ucred *owner);
/* When it is readable, the burst may be over; when it is hung up, the thread has ended. */
Fd burst_wakeup_fd(const Burst *burst);
/* Whether its time is up, or its first point has had its last hit. */
bool burst_is_over(Burst *burst);
/* As of that: whether it began outside its loop, and has not done so too often. */
bool burst_deserves_another_try(const Burst *burst);
/* Blocks for a millisecond or so. False if the breakpoints cannot be armed again. */
bool burst_try_again(Burst *burst);
/* Frees the debug registers. */
void burst_end(Burst *burst);
/* When that was; 0 until then. */
guint64 burst_ended_ns(const Burst *burst);

typedef enum {
	UNDISTURBED,
	IN_TRAP,
	IN_SLOWED_CODE, /* Beside a breakpoint. That time is no part of burst_cost_ns. */
} Disturbance;

Disturbance burst_judge_sample(Burst *burst, const SampleRecord *sample);

/* Fills in the rest of a report, and appends the hits. The caller frees the array. */
GByteArray *burst_pack_report(const Burst *burst, BurstReport report);
