/* daemon/control/feed.h
 *
 * What a session sends to its worker: records in batches, and a handle of each mapped file.
 * A worker that falls behind loses samples, which are counted, and holds up nobody.
 */
#pragma once

#include <sys/socket.h>

#include "daemon/control/code_maps.h"

typedef struct Feed Feed;

/* Borrows the channel, and the maps, which see all that is sent. The maps may be NULL.
 */
Feed *feed_create(Channel *worker, const struct ucred *owner, CodeMaps *maps);
void feed_destroy(Feed *feed);

void feed_add_sample(Feed *feed, const SampleRecord *sample);
void feed_add_record(Feed *feed, const Record *record); /* As it is. */
void feed_add_life(Feed *feed, guint kind, guint pid, guint parent_pid);
void feed_add_mapping(Feed *feed, const MmapRecord *mapping);
void feed_add_lost(Feed *feed, guint64 count);

/* Now and then, tells the worker which files none of the session's processes still maps. Their pids
 * are the table's keys. */
void feed_release_files(Feed *feed, GHashTable *pids);

/* Sends the batch. False if the worker is so far behind that the session cannot go on. */
bool feed_flush(Feed *feed);
/* Whether the job's code has lately been new, or may change unseen, so that its records should not
 * wait. */
bool feed_wants_haste(const Feed *feed);
void feed_end(Feed *feed, double missed_seconds, bool complete, const char *reason);
