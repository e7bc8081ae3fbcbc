/* daemon/burst_protocol.h
 *
 * How a worker asks for a burst of hardware breakpoints, and what it gets back. A session may have
 * a few requests waiting, of which one runs at a time, and each gets one report. One more report,
 * with a serial of 0, ends the session.
 */
#pragma once

#include "daemon/protocol.h"

#define BURST_MAX_WAITING 6
#define BURST_MAX_POINTS 4
#define BURST_MAX_HITS 1024 /* Of all points together, in one try. */
#define BURST_MAX_HOLD_MS 1000
#define BURST_MAX_STACK_BYTES 512
#define BURST_MIN_RUN_US 100
#define BURST_SHORT_RUN_US 5000
/* All code in the same line of the cache as a breakpoint runs slower, hit or not: on Zen 3, by 13
 * cycles for each pass. The factor is that of a tight loop. */
#define BURST_LINE_BYTES 64
#define BURST_LINE_SLOWING 4
/* Credit that is not used is kept for this much of the job's time. */
#define BURST_SAVINGS_NS 5e9
/* No session gets the samples of this much time around each hit, in hits' costs. */
#define BURST_DROPPED_HITS 2.5

typedef struct {
	guint64 process_addr;
	guint64 hit_limit;
} BurstPoint;

typedef struct {
	guint32 pid;
	guint32 tid;
	guint32 hold_ms;     /* The daemon ends it after this long. */
	guint32 run_us;	     /* The kernel ends it once the thread has run this long. */
	guint32 stack_bytes; /* To copy at each hit, from the stack pointer up; a multiple of 8. */
	guint32 serial;	     /* For the report to repeat. */
	/* Unless the size is 0, the burst waits until the thread has just been sampled in here. */
	guint64 near_process_addr;
	guint64 near_size_bytes;
	guint32 point_count;
	/* Unless it is 0: the point that leads into the loop. A burst that meets it first, or that
	 * meets nothing, began outside, and is begun again a few times. */
	guint32 doorstep;
	guint32 worker_us; /* What the worker has spent on lists, to be taken from the same credit.
			    */
	/* The kernel ends each at its limit, and the daemon all when the first has ended. */
	BurstPoint points[BURST_MAX_POINTS];
} BurstRequest;

typedef enum {
	BURST_DONE,
	BURST_MISSED,	    /* Its moment did not come. */
	BURST_TOO_DEAR,	    /* It could cost more than the session may save up. */
	BURST_GAVE_WAY,	    /* The thread is traced, or its debug registers are taken. */
	BURST_REFUSED,	    /* Malformed, or not in the session's processes. */
	BURST_UNAVAILABLE,  /* Turned off, or not on this machine: do not ask again. */
	BURST_THREAD_ENDED, /* Before its turn; or it was never in that process. */
} BurstOutcome;

/* It is followed by the request's `stack_bytes`, zeros where they could not be read. */
typedef struct {
	guint64 time_ns;
	guint64 running_ns; /* The thread's CPU time since the breakpoints were first armed. */
	guint64 point;
	guint64 flags;
	__u64 registers[REGISTER_COUNT]; /* Before the instruction runs. */
} BurstHit;

/* It is followed by its hits, in order. */
typedef struct {
	guint32 outcome;
	guint32 hit_count;
	guint32 stack_bytes;
	guint32 serial;
	guint64 began_blank; /* Its first try had no hit, and the hits are those of a later one. */
	guint64 begun_ns;
	guint64 ended_ns;
	guint64 running_ns; /* The thread's CPU time while the breakpoints were armed. */
	guint64 sleeps;	    /* How often it went to sleep in that time, at most. */
	double hit_cost_ns;
	double credit_ns;
	/* Fractions of the job's time: what samples and bursts have cost so far, and what bursts
	 * may cost. */
	double session_cost;
	double allowance;
} BurstReport;

/* The part of a burst's run that is lost, if its lines held this share of the time before. */
static inline double burst_slowed_share(double line_share)
{
	return MIN(line_share * BURST_LINE_SLOWING, 1);
}

static inline gsize burst_hit_bytes(guint stack_bytes)
{
	return sizeof(BurstHit) + stack_bytes;
}

static inline const BurstHit *burst_report_hit(const BurstReport *report, guint index)
{
	return (const void *)((const char *)(report + 1) +
			      index * burst_hit_bytes(report->stack_bytes));
}

static inline guint64 burst_request_hits(const BurstRequest *request)
{
	guint64 hits = 0;

	for (guint i = 0; i < request->point_count; i++)
		hits += request->points[i].hit_limit;
	return hits;
}
