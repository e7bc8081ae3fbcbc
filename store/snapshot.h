/* store/snapshot.h
 *
 * A profile's database, open for reading as its last commit left it. The file may be hostile, is
 * never written, and may have a writer that is running or was killed in the middle of a commit.
 * A snapshot holds up that writer's commits, so keep it only as long as it takes to copy the rows.
 */
#pragma once

#include "store/schema.h"

typedef struct Snapshot Snapshot;

/* Errors give the reason alone; the caller names the file. */
Snapshot *snapshot_create(const char *path, GError **error);
void snapshot_destroy(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_destroy)

guint64 snapshot_size_bytes(const Snapshot *snapshot);

/* Appends a table's rows to an array that zeroes new elements, a bad last one too. */
bool snapshot_read_table(Snapshot *snapshot, TableId table, GArray *rows, GError **error);
/* The same for the samples, summed over their callers. */
bool snapshot_read_flat_samples(Snapshot *snapshot, GArray *rows, GError **error);

/* Sets the error for a file whose contents cannot be right, and returns false. */
bool snapshot_error_damaged(GError **error, const char *detail);
