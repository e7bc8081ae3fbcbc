/* store/merge.h
 *
 * Joins profiles into one: the ranks or hosts of a job, or the periods of a session. Images are the
 * same if their build ids are. Each thread keeps its host and rank, so merging merged profiles
 * gives what merging them all at once would.
 */
#pragma once

#include "store/profile.h"

typedef struct Merge Merge;

Merge *merge_create(void);
void merge_destroy(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_destroy)

/* After a failure the merge is of no more use. */
bool merge_add_file(Merge *merge, const char *path, GError **error);

/* Once, after at least one file. */
Profile *merge_take_profile(Merge *merge);
