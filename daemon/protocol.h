/* daemon/protocol.h
 *
 * The messages on the daemon's socket. A connection makes one request. After a START it belongs to
 * the session's worker, and the session lasts no longer than the connection.
 *
 *     PROBE  ->  SAMPLING | ERROR
 *     STOP   ->  STOPPED | ERROR                     once the worker has hung up, or stalls
 *     START  ->  NAME_TAKEN                          after which another START may come
 *     START  ->  ERROR, or SAMPLING among FILEs, UNMAPPEDs and RECORDS until END; the
 *                worker may send TABLEs, a few BURSTs at a time, MEMORY and FINISH
 */
#pragma once

#include <glib.h>

#include "bpf/records.h"

/* Every message carries it. It changes with any struct here or in bpf/records.h. */
#define PROTOCOL_VERSION 5

#define SESSION_NAME_BYTES 65
#define CGROUP_PATH_BYTES 2048
#define MAX_TARGET_PIDS 250
#define ENDING_TARGET_EXITED "its target exited"
#define DEFAULT_BUDGET 0.01
#define MAX_DURATION_SECONDS (30 * 24 * 3600)

typedef enum {
	MESSAGE_ERROR,	  /* Text. */
	MESSAGE_HELLO,	  /* Empty: the daemon's greeting. */
	MESSAGE_PROBE,	  /* Empty: how would a session be sampled? */
	MESSAGE_START,	  /* StartRequest, with a pidfd for each target. */
	MESSAGE_SAMPLING, /* Sampling. */
	MESSAGE_STOP,	  /* A session's name; empty for the caller's only one. */
	MESSAGE_STOPPED,  /* Its name; empty if no such session runs. */
	MESSAGE_FILE, /* FileMessage, with handles of the process's root and the file, if found. */
	MESSAGE_RECORDS, /* Records, in the order of their times. */
	MESSAGE_FINISH,	 /* Empty. */
	MESSAGE_TABLE,	 /* A FileMessage's id, with a memfd that holds UnwindRows for that file. */
	MESSAGE_END,	 /* EndMessage. */
	MESSAGE_BURST,	 /* BurstRequest, in daemon/burst_protocol.h. */
	MESSAGE_HITS,	 /* BurstReport: the answer to it. */
	MESSAGE_NAME_TAKEN, /* Empty. */
	MESSAGE_UNMAPPED,   /* A FileMessage's id. If it is mapped anew, it is sent again. */
	MESSAGE_MEMORY,	    /* A pid. The answer, if any, is the same with that process's memory. */
} MessageKind;

typedef enum {
	TIME_BY_BEST, /* Cycles and instructions where there is a PMU. */
	TIME_BY_CPU_CLOCK,
	TIME_BY_CYCLES,
} TimeChoice;

typedef struct {
	double budget;	     /* The fraction of a CPU's time that perfd may take. */
	double frequency_hz; /* Overrides the budget, unless it is 0. */
	guint32 time_choice;
	guint32 without_stacks;
	guint32 without_breakpoints;
} SamplingWish;

typedef struct {
	SamplingWish wish;
	double duration_seconds; /* 0 for no limit. */
	guint32 from_exec; /* The target is about to exec; what it does before is not the job. */
	guint32 all;	   /* Every process, in place of pidfds. */
	char name[SESSION_NAME_BYTES];
	char cgroup[CGROUP_PATH_BYTES]; /* A folder, in place of pidfds; or empty. */
} StartRequest;

typedef struct {
	guint32 source; /* The one that stands for time. */

	double rate_hz;
	double sample_cost_ns;
	double cost; /* A fraction of a CPU's time. */
	double clock_hz;
	double efficiency_clock_hz; /* 0 unless the CPU is a hybrid. */
	char why_no_bpf[160];	    /* Empty, unless it samples with events on threads. */
} Sampling;

/* What tells one file from another with the same name. */
typedef struct {
	guint64 device;
	guint64 inode;
} FileKey;

/* Numbers that a MapRecord uses in place of a FileMessage's id. */
enum {
	FILE_ANONYMOUS,
	FILE_KERNEL,
	FILE_VDSO,
	FILE_FIRST_ON_DISK,
	/* From here on, each stands for the code that one process compiled. Its path is that of the
	 * perf map, and its file the process's memory. */
	FILE_FIRST_COMPILED = 1 << 30,
};

typedef struct {
	guint32 id;
	guint32 uid; /* Of a process that compiles. */
	FileKey key;
	guint64 mapped_ns; /* Or when that process started, by the wall clock. */
	char path[];	   /* As the process sees it. */
} FileMessage;

enum {
	RECORD_MAP = RECORD_FIRST_OF_DAEMON,
	RECORD_THROTTLE, /* A bare Record: the kernel paused an event that sampled too fast. */
	RECORD_STARVATION,
};

/* A PMU's event got no counter on some CPU. It is of no process. */
typedef struct {
	Record header;
	guint64 starved_ns;
} StarvationRecord;

/* Makes a sample stand for periods that gave none. */
static inline void sample_scale_weight(SampleRecord *sample, double scale)
{
	if (scale <= 1)
		return;
	sample->weight = (guint64)((double)sample->weight * scale);
	sample->own_part = (guint16)CLAMP((sample->own_part ?: 65536) / scale, 1, G_MAXUINT16);
}

/* What its event counted since the sample before, kept or not. */
static inline double sample_own_weight(const SampleRecord *sample)
{
	return (double)sample->weight * (sample->own_part ?: 65536) / 65536;
}

/* A process mapped code. */
typedef struct {
	Record header;
	guint64 process_addr;
	guint64 size_bytes;
	guint64 file_offset;
	guint32 file;
	guint32 compiled; /* In anonymous code, an id from FILE_FIRST_COMPILED on, if there is one.
			   */
} MapRecord;

typedef struct {
	guint64 lost;	       /* Besides those that samples told of. */
	double missed_seconds; /* Likewise. */
	guint32 complete;      /* False if it was cut short by a fault. */
	char reason[124];
} EndMessage;
