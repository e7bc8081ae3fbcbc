/* daemon/events/timeline.h
 *
 * Puts the records of several rings in the order of their times, so that each sample is read
 * against what was mapped when it was taken.
 */
#pragma once

#include <glib.h>

#include "daemon/protocol.h"

/* Records from perf's side band. They never leave the daemon. */
enum {
	RECORD_MMAP = 64,
	RECORD_EXEC_BEGUN, /* A bare Record: the old program is gone, and the new one is loading. */
	RECORD_GAP,	   /* A bare Record, of no process: some of these were lost. */
};

typedef struct {
	Record header;
	guint64 process_addr;
	guint64 size_bytes;
	guint64 file_offset;
	FileKey key;
	char path[];
} MmapRecord;

typedef struct Timeline Timeline;
typedef void RecordHandler(Record *record, void *context);

Timeline *timeline_create(void);
void timeline_destroy(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_destroy)

/* Room for a record, zeroed but for its header; valid until the next call. */
void *timeline_add(Timeline *timeline, Record header);
void timeline_add_copy(Timeline *timeline, const Record *record);

/* Hands on and forgets the records up to a time. With a time from before the rings were read, no
 * record is handed on ahead of one that caused it. The handler must not add to this timeline. */
void timeline_deliver(Timeline *timeline, guint64 until_ns, RecordHandler *handler, void *context);
