/* cli/view/filter.h
 *
 * Which of a profile's threads a view counts.
 */
#pragma once

#include "store/rows.h"

/* Each is 0 for all. */
typedef struct {
	guint tid;
	guint pid;
	guint rank_number; /* One more than the rank. */
} ViewFilter;

static inline bool view_filter_is_set(ViewFilter filter)
{
	return filter.tid || filter.pid || filter.rank_number;
}

static inline bool view_filter_keeps(ViewFilter filter, const ThreadRow *thread)
{
	return (!filter.tid || thread->tid == filter.tid) &&
	       (!filter.pid || thread->pid == filter.pid) &&
	       (!filter.rank_number || thread->rank_number == filter.rank_number);
}

/* As options: " --pid 4242 --thread 4243", or "". The caller frees it. */
char *view_filter_to_options(ViewFilter filter);
