/* bpf/records.h
 *
 * What the BPF program tells the daemon. Process and thread ids are those of the daemon's
 * namespace, and times are CLOCK_MONOTONIC's.
 */
#pragma once

#include <linux/types.h>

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
	__u16 kind;
	__u16 size_bytes; /* With this header; a multiple of 8. */
	__u32 pid;
	__u64 time_ns;
} Record;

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
} SampleRecord;

/* A fork, an exec or an exit. */
typedef struct {
	Record header;
	__u32 parent_pid;
	__u32 privileged; /* The exec gave rights that the process did not have, or hid it. */
} LifeRecord;

/* The value for each process that is followed. */
typedef struct {
	__u32 lost;
	__u32 exited;
} Followed;
