/* store/rows.h
 *
 * The plain values that a profile holds, as both its writer and its readers see them. Ids count
 * from 0 in the order in which rows were added; NO_INDEX stands for none.
 */
#pragma once

#include "analyze/counts/evidence.h"
#include "analyze/function.h"

typedef enum {
	EVENT_CPU_CLOCK,    /* Weights are nanoseconds. */
	EVENT_CYCLES,	    /* Weights are cycles. */
	EVENT_INSTRUCTIONS, /* Weights are instructions. */
} ProfileEvent;

typedef struct {
	char *name;
	char *command; /* The first target's name. */
	guint pid;
	char *host;
	char *cpu_vendor; /* CPUID's, with the family and model; "" and 0 off x86. */
	guint cpu_family;
	guint cpu_model;
	double clock_hz;	    /* The measured core clock; 0 if unknown. */
	double efficiency_clock_hz; /* That of a hybrid CPU's efficiency cores; else 0. */

	ProfileEvent event; /* The one that stands for time; with exact counts, instructions. */
	bool precise;	    /* Samples point at the instruction that was slow, not past it. */
	double rate_hz;	    /* Samples of that event in a second of CPU time. */
	double cost;	    /* The estimated fraction of a CPU's time that sampling takes. */

	gint64 started_us; /* Since the epoch. */
	double elapsed_seconds;
	guint64 samples; /* Of that event, so that a list of sessions need not read them all. */
	guint64 lost;	 /* Samples that were taken and could not be kept. */
	double missed_seconds;	/* CPU time for which no sample was taken. */
	guint64 throttles;	/* How often the kernel paused an event for sampling too fast. */
	double starved_seconds; /* Summed over CPUs: while others held all of the PMU's counters. */
	bool complete;
	bool is_whole_run; /* It covers its command from start to exit. */
	char *ending;	   /* Why it ended, such as "stopped"; NULL if it runs, or was killed. */
} SessionRow;

typedef enum {
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_KERNEL,
	MODULE_ANONYMOUS, /* Code in no file, or at an address that nothing was seen to map. */
} ModuleKind;

typedef struct {
	ModuleKind kind;
	char *path;	/* Or "[vdso]", "[kernel]", "[anonymous]", "[unknown]", or a perf map's. */
	char *build_id; /* NULL if it has none. */
	gint64 modified_us;
	char *note; /* What could not be read, for the user; or NULL. */
} ModuleRow;

typedef struct {
	guint pid;
	guint tid; /* 0 for a row that sums the threads past the limit. */
	char *name;
	char *host;	   /* NULL for the session's. */
	guint rank_number; /* One more than its process's rank in a parallel job; 0 for none. */
} ThreadRow;

typedef struct {
	guint module;
	GBytes *encoded; /* From function_encode. */
} FunctionRow;

/* A place in the code. */
typedef struct {
	guint module;
	gint function;	  /* NO_INDEX until it is known, or where there is none. */
	ElfVaddr address; /* The file offset, for as long as the module is unread. */
} SiteRow;

/* Frames are numbered from 1, in the order in which they were added. */
#define NO_FRAME 0
/* No chain of them is longer. */
#define MAX_FRAME_DEPTH 1024

typedef enum {
	FRAME_CALL,  /* A caller. */
	FRAME_START, /* The root of stacks that reach their thread's first frame. */
	FRAME_CUT,   /* The root of those that were deeper than the limit, or than could be read. */
	FRAME_BROKEN, /* The root of those that end at code whose caller cannot be told. */
	FRAME_FOLDED, /* Stands for callers that the profile had no more room for. */
	FRAME_EXEC, /* The root of the kernel's work between two programs, which has no callers. */
	FRAME_EXIT, /* The same, after a thread's end. */
	FRAME_KIND_COUNT,
} FrameKind;

/* A node in the tree of call stacks. */
typedef struct {
	FrameKind kind;
	guint caller; /* An earlier frame, or NO_FRAME for a root. */
	/* For a FRAME_CALL, a byte within the call instruction. Where the code was interrupted by a
	 * signal or by the kernel, it is the next instruction to run. */
	gint site;
} FrameRow;

typedef struct {
	ProfileEvent event;
	guint thread;
	guint site;
	guint64 count;
	guint64 weight;
	guint caller; /* The frame that called the site's function; NO_FRAME if no stack was taken.
		       */
	bool on_efficiency_core;
} SampleRow;

/* With its site and its caller, this tells a row from all others. */
static inline guint64 sample_row_origin(const SampleRow *row)
{
	return (guint64)row->on_efficiency_core << 40 | (guint64)row->event << 32 | row->thread;
}

/* The time event's weight over time, in one loop's own blocks or in the whole job. */
typedef struct {
	gint function; /* NO_INDEX for the whole job. */
	guint loop;
	guint doublings; /* With `weights`, a Series: see store/series.h. */
	GBytes *weights;
} HistoryRow;
