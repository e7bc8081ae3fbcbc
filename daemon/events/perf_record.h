/* daemon/events/perf_record.h
 *
 * The records that perf writes to its rings, and their translation to the daemon's own.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "daemon/events/timeline.h"

/* In perf's numbering on x86-64: ax to ip, then r8 to r15. */
#define PERF_REGISTERS 0xff01ff
#define PERF_REGISTER_COUNT 17

/* Whose a record is, and when. It begins a sample and ends any other record. */
typedef struct {
	guint32 pid;
	guint32 tid;
	guint64 time_ns;
	guint64 event_id; /* For an inherited event, that of the one that was opened. */
} PerfStamp;

/* Makes an event write records that these functions can read. Events that share a ring must all. */
void perf_record_ask_for_stamps(struct perf_event_attr *attr);
void perf_record_ask_for_mappings(struct perf_event_attr *attr);
/* With `stack_bytes` of 0, a sample has only its address. */
void perf_record_ask_for_samples(struct perf_event_attr *attr, guint stack_bytes);

PerfStamp perf_record_stamp(const struct perf_event_header *record);

/* From PERF_REGISTERS, with `skipped` others before r8, to DWARF's order. */
void perf_record_read_registers(const guint64 *from, guint skipped, __u64 *registers);

/* Adds a RECORD_MMAP, RECORD_EXEC_BEGUN, RECORD_GAP or RECORD_THROTTLE, if the record is one of
 * those. */
void perf_record_add_side_band(const struct perf_event_header *record, Timeline *timeline);

/* Adds the sample of an event with this `stack_bytes`; the caller fills in its source and name. */
SampleRecord *perf_record_add_sample(const struct perf_event_header *record, guint stack_bytes,
				     Timeline *timeline);
