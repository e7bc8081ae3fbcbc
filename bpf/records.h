/* bpf/records.h
 *
 * What the BPF program and the daemon tell each other. Process and thread ids are those of the
 * daemon's namespace, and times are CLOCK_MONOTONIC's.
 */
#pragma once

#include "base/unwind_row.h"

#define THREAD_NAME_BYTES 16

enum {
	RECORD_SAMPLE,
	RECORD_FORK,
	RECORD_EXEC, /* The new program is loaded, and about to run. */
	RECORD_EXIT, /* The process's last thread is ending. */
	RECORD_FIRST_OF_DAEMON,
};

/* As ProfileEvent numbers them. */
enum {
	SOURCE_CPU_CLOCK,
	SOURCE_CYCLES,
	SOURCE_INSTRUCTIONS,
	SOURCE_COUNT
};

typedef struct {
	__u32 kind : 8;
	__u32 size_bytes : 24; /* With this header; a multiple of 8. */
	__u32 pid;
	__u64 time_ns;
} Record;

/* How a walk up a stack ended. */
enum {
	STACK_NOT_TAKEN,
	STACK_WHOLE,   /* At the thread's first frame. */
	STACK_CUT,     /* At a limit of depth, or of what could be read. */
	STACK_BROKEN,  /* At code whose caller cannot be told. */
	STACK_IN_EXEC, /* One program's stack is gone, and the next has not begun. */
	STACK_IN_EXIT, /* The thread has ended, and the kernel frees what it left. */
	STACK_NEEDS_TABLE,
	STACK_GOES_ON,
};

/* What is known of one frame. */
typedef struct {
	__u64 registers[REGISTER_COUNT];
	__u64 address;	/* In the instruction that runs: for a caller, within its call. */
	__u32 known;	/* A bit for each register. */
	__u32 in_chain; /* A frame pointer has been followed. */
} UnwindState;

#define MAX_STACK_FRAMES 320
/* Each copy of a stack begins this far below the stack pointer. */
#define RED_ZONE_BYTES 128
#define STACK_TOP_BYTES (RED_ZONE_BYTES + 896)
/* Of a longer stack, this much is copied at each end. What lies between is mostly one frame with
 * large variables, such as the half megabyte near the start of rustc's thread. */
#define STACK_END_BYTES (64 << 10)
#define MAX_SAMPLE_EXTRA_BYTES (2 * STACK_END_BYTES + (12 << 10))

/* It is followed by that many bytes of a stack, unless the record ends first. */
typedef struct {
	__u64 process_addr;
	__u64 size_bytes;
} StackPiece;

/* It is followed by `top_bytes` of the stack and by the addresses of `frame_count` callers, the
 * innermost first. If the walk needs a table, then come the UnwindState at which it stopped, and
 * StackPieces from there on. */
typedef struct {
	Record header;
	__u32 tid;
	__u16 cpu;
	__u8 source;
	__u8 in_kernel;
	__u32 lost;	 /* The process's samples that found the ring full since its last one. */
	__u32 missed_us; /* Time that the thread ran before this sample with no tick to show it. */
	__u64 weight;
	__u64 kernel_addr;
	__u64 process_addr; /* In the kernel, where the thread will return to; 0 if nowhere. */
	char thread_name[THREAD_NAME_BYTES];

	__u8 has_registers : 1;	 /* Only for time samples of x86-64 code. */
	__u8 lacks_red_zone : 1; /* That part of the top is only zeros. */
	__u8 has_waits : 1;	 /* `waited_ns` and `sleeps` are set. */
	__u8 is_echo : 1; /* It stands for no time, and only shows how far loops have come. */
	__u8 has_long_stack : 1; /* Its pieces come from two ends. */
	__u8 stack_end;
	__u16 top_bytes;
	__u16 frame_count;
	__u16 sure_frames;	  /* Any further callers rest on a guess. */
	__u32 rank_number;	  /* The daemon's to fill in, as ThreadRow has it. */
	__u16 on_efficiency_core; /* The daemon's too, as is the next. */
	__u16 own_part; /* In 65,536ths, of a weight that stands for other periods too; else 0. */
	__u64 space_as_of_ns; /* That of the CodeSpace that the walk used. */
	__u64 waited_ns;      /* All the time that the thread was ready, and without a CPU. */
	__u64 sleeps;	      /* How often it left its CPU for a time that is not part of that. */
	__u64 registers[REGISTER_COUNT];
} SampleRecord;

/* After a sample in code that has no table, the daemon looks at the ring often for this long. The
 * first such sample after that wakes it. */
#define ALERT_NS 1000000000

#define MAX_LOOKOUTS 16

/* Wakes the daemon once a thread has had so many samples in a range of code. */
typedef struct {
	__u64 process_addr;
	__u64 size_bytes;
	__u32 tid;
	__u32 samples;
} Lookout;

/* A fork, an exec or an exit. */
typedef struct {
	Record header;
	__u32 parent_pid;
	__u32 privileged; /* The exec gave rights that the process did not have, or hid it. */
} LifeRecord;

/* The value for each process that is followed. */
typedef struct {
	__u32 lost;
	__u16 exited;
	__u16 wants_stacks;
	__u64 program_since_ns; /* Its last fork or exec. */
} Followed;

#define MAX_UNWIND_TABLES 4096
#define MAX_CODE_SPACES 1024
#define MAX_CODE_RANGES 128
#define TABLE_OF_FRAME_POINTERS 0xffffffff

typedef struct {
	__u64 process_addr;
	__u64 size_bytes;
	__u32 file_offset;
	__u32 table;
} CodeRange;

/* Which unwind table covers which part of a process. */
typedef struct {
	__u64 id;	/* Never 0, and never used twice. */
	__u64 as_of_ns; /* It has the mappings that were made before this time. */
	CodeRange ranges[MAX_CODE_RANGES]; /* In order; those not used begin at the last address. */
} CodeSpace;
