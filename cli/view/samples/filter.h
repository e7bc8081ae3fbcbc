/* cli/view/samples/filter.h
 *
 * Which of a profile's samples a view counts.
 */
#pragma once

#include "store/profile.h"

typedef enum {
	CORES_ALL,
	CORES_PERFORMANCE,
	CORES_EFFICIENCY,
} CoreChoice;

/* Each is 0 for all. */
typedef struct {
	guint tid;
	guint pid;
	guint rank_number; /* One more than the rank. */
	CoreChoice cores;
} ViewFilter;

static inline bool view_filter_is_set(ViewFilter filter)
{
	return filter.tid || filter.pid || filter.rank_number || filter.cores;
}

static inline bool view_filter_keeps(ViewFilter filter, const ThreadRow *thread)
{
	return (!filter.tid || thread->tid == filter.tid) &&
	       (!filter.pid || thread->pid == filter.pid) &&
	       (!filter.rank_number || thread->rank_number == filter.rank_number);
}

static inline bool view_filter_keeps_sample(ViewFilter filter, const Profile *profile,
					    const SampleRow *sample)
{
	return (!filter.cores ||
		sample->on_efficiency_core == (filter.cores == CORES_EFFICIENCY)) &&
	       view_filter_keeps(filter,
				 &g_array_index(profile->threads, ThreadRow, sample->thread));
}

/* "performance" or "efficiency". */
const char *core_choice_name(CoreChoice cores);

/* As options: " --pid 4242 --thread 4243", or "". The caller frees it. */
char *view_filter_to_options(ViewFilter filter);
