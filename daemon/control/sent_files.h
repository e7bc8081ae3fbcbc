/* daemon/control/sent_files.h
 *
 * The files that a worker has been sent, and which of them it need hold no longer: a held file
 * keeps its mount busy, and its disk space taken. The kernel tells of no unmapping, so the job's
 * maps are read now and then.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct SentFiles SentFiles;

typedef enum {
	SENT_NEVER,
	SENT_AND_HELD,
	SENT_AND_RELEASED,
} SentState;

SentFiles *sent_files_create(void);
void sent_files_destroy(SentFiles *files);

/* Notes that a file is mapped and held, gives its id, and returns what it was before. `identity`
 * tells one file, as it is now, from any other. */
SentState sent_files_add(SentFiles *files, const char *identity, guint64 inode, guint32 *id);

/* Whether it is time for a sweep. The dearer they are, the rarer. */
bool sent_files_are_due(const SentFiles *files);
/* The ids (guint32) of the held files that none of these processes, the keys of a table, has mapped
 * at this sweep or the last. They count as released from now on. */
GArray *sent_files_sweep(SentFiles *files, GHashTable *pids);
