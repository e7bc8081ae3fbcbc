/* daemon/events/way.h
 *
 * A way of sampling: with BPF on each CPU, or without privileges on each thread. Either gives a
 * subscriber the same records, in order, so all that comes after is the same code.
 */
#pragma once

#include "daemon/events/calibration.h"
#include "daemon/events/unwind_tables.h"

typedef enum {
	WANTS_NOTHING,
	WANTS_SAMPLES,
	WANTS_STACKS
} Interest;

typedef struct {
	Sampling sampling;
	Calibration calibrations[SOURCE_COUNT]; /* A cost of 0 marks a source that is not used. */
	double periods[SOURCE_COUNT];		/* In each source's own unit. */
	bool with_stacks;

	/* Gets the records of at least the processes that it follows and their children, with
	 * samples at its own rate. Returns what it wants of the record's process. */
	Interest (*on_record)(Record *record, void *context);
	void *context;
} Subscriber;

/* What a subscriber has not been told by any sample. */
typedef struct {
	guint64 lost;
	double missed_weight; /* Of the event that stands for time. */
} Shortfall;

typedef struct Way Way;

/* `on_filling` asks for an early drain. A way keeps the pointer to a subscriber until it leaves. */
struct Way {
	void (*destroy)(Way *way);
	bool (*calibrate)(Way *way, guint source, double clock_hz, Calibration *calibration,
			  GError **error);
	bool (*subscribe)(Way *way, Subscriber *subscriber, GError **error);
	void (*unsubscribe)(Way *way, Subscriber *subscriber);
	bool (*follow)(Way *way, Subscriber *subscriber, guint pid, GError **error);
	/* The subscriber is done with a process, or with a pid of 0 with all that are left. */
	Shortfall (*settle)(Way *way, Subscriber *subscriber, guint pid);
	void (*drain)(Way *way);
	void (*tick)(Way *way); /* Two to ten times a second. */

	double rate_limit_hz;	  /* For a rate that comes from a budget. */
	double echoes_per_sample; /* Of the timer. */
	/* Both NULL unless stacks are walked in the kernel. */
	Program *program;
	UnwindTables *unwind_tables;
};

Way *cpu_way_create(GSourceFunc on_filling, void *context, GError **error);
Way *thread_way_create(GSourceFunc on_filling, void *context);
