/* daemon/events/thread_roster.h
 *
 * What the BPF program reads from the kernel, kept up from perf's records instead: the name of each
 * thread of a session, and when a process's last thread ends.
 */
#pragma once

#include "daemon/events/perf_record.h"

typedef struct ThreadRoster ThreadRoster;

ThreadRoster *thread_roster_create(void);
void thread_roster_destroy(ThreadRoster *roster);

bool thread_roster_has(const ThreadRoster *roster, guint tid);
/* A thread that has been given events of its own. */
void thread_roster_add(ThreadRoster *roster, guint pid, guint tid);

/* A thread that was born as we attached may have inherited events besides its own. This is true of
 * the records of one set only, so that none is sampled twice. `origin` is the thread on which the
 * record's event was opened. */
bool thread_roster_accepts(ThreadRoster *roster, PerfStamp stamp, guint origin);

/* Follows a fork, an exit or a new name, and adds the LifeRecord that it amounts to, if any. */
void thread_roster_take(ThreadRoster *roster, const struct perf_event_header *record,
			Timeline *timeline);

void thread_roster_name_sample(const ThreadRoster *roster, SampleRecord *sample);
