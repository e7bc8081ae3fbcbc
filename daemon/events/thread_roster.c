#include "daemon/events/thread_roster.h"

#include "daemon/target/process.h"

typedef struct {
	guint pid;
	guint origin; /* 0 until one of its records has come. */
	char name[THREAD_NAME_BYTES];
} Thread;

struct ThreadRoster {
	GHashTable *threads;	   /* By tid. */
	GHashTable *thread_counts; /* By pid. */
};

typedef struct {
	struct perf_event_header header;
	guint32 pid;
	guint32 parent_pid;
	guint32 tid;
	guint32 parent_tid;
} TaskRecord;

typedef struct {
	struct perf_event_header header;
	guint32 pid;
	guint32 tid;
	char name[];
} CommRecord;

ThreadRoster *thread_roster_create(void)
{
	ThreadRoster *roster = g_new0(ThreadRoster, 1);

	roster->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	roster->thread_counts = g_hash_table_new(NULL, NULL);
	return roster;
}

void thread_roster_destroy(ThreadRoster *roster)
{
	g_hash_table_unref(roster->thread_counts);
	g_hash_table_unref(roster->threads);
	g_free(roster);
}

static Thread *find(const ThreadRoster *roster, guint tid)
{
	return g_hash_table_lookup(roster->threads, GUINT_TO_POINTER(tid));
}

/* Returns the new count. */
static guint count_threads(ThreadRoster *roster, guint pid, int change)
{
	void *key = GUINT_TO_POINTER(pid);
	guint count = GPOINTER_TO_UINT(g_hash_table_lookup(roster->thread_counts, key)) + change;

	if (count > 0)
		g_hash_table_insert(roster->thread_counts, key, GUINT_TO_POINTER(count));
	else
		g_hash_table_remove(roster->thread_counts, key);
	return count;
}

static Thread *enrol(ThreadRoster *roster, guint pid, guint tid)
{
	Thread *thread = find(roster, tid);

	if (!thread) {
		thread = g_new0(Thread, 1);
		thread->pid = pid;
		g_hash_table_insert(roster->threads, GUINT_TO_POINTER(tid), thread);
		count_threads(roster, pid, 1);
	}
	return thread;
}

bool thread_roster_has(const ThreadRoster *roster, guint tid)
{
	return find(roster, tid) != NULL;
}

void thread_roster_add(ThreadRoster *roster, guint pid, guint tid)
{
	Thread *thread = enrol(roster, pid, tid);
	g_autofree char *name = process_read(tid, "comm");

	thread->origin = tid;
	g_strlcpy(thread->name, name ? g_strchomp(name) : "", sizeof(thread->name));
}

bool thread_roster_accepts(ThreadRoster *roster, PerfStamp stamp, guint origin)
{
	Thread *thread = find(roster, stamp.tid);

	if (thread && thread->origin == 0)
		thread->origin = origin;
	return !thread || thread->origin == origin;
}

static void add_life(Timeline *timeline, guint kind, guint pid, guint parent_pid,
		     const struct perf_event_header *cause)
{
	LifeRecord *life = timeline_add(
		timeline, (Record){ kind, sizeof(*life), pid, perf_record_stamp(cause).time_ns });

	life->parent_pid = parent_pid;
}

static void take_fork(ThreadRoster *roster, const TaskRecord *fork, Timeline *timeline)
{
	const Thread *parent = find(roster, fork->parent_tid);
	Thread *child = enrol(roster, fork->pid, fork->tid);

	if (parent && !child->name[0])
		memcpy(child->name, parent->name, sizeof(child->name));
	if (fork->pid == fork->tid)
		add_life(timeline, RECORD_FORK, fork->pid, fork->parent_pid, &fork->header);
}

static void take_exit(ThreadRoster *roster, const TaskRecord *exit, Timeline *timeline)
{
	const Thread *thread = find(roster, exit->tid);

	if (thread && count_threads(roster, thread->pid, -1) == 0)
		add_life(timeline, RECORD_EXIT, thread->pid, 0, &exit->header);
	g_hash_table_remove(roster->threads, GUINT_TO_POINTER(exit->tid));
}

/* The kernel itself takes the events from a process that gains privileges. */
static void take_name(ThreadRoster *roster, const CommRecord *comm, Timeline *timeline)
{
	g_strlcpy(enrol(roster, comm->pid, comm->tid)->name, comm->name, THREAD_NAME_BYTES);
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		add_life(timeline, RECORD_EXEC, comm->pid, 0, &comm->header);
}

void thread_roster_take(ThreadRoster *roster, const struct perf_event_header *record,
			Timeline *timeline)
{
	if (record->type == PERF_RECORD_FORK)
		take_fork(roster, (const TaskRecord *)record, timeline);
	else if (record->type == PERF_RECORD_EXIT)
		take_exit(roster, (const TaskRecord *)record, timeline);
	else if (record->type == PERF_RECORD_COMM)
		take_name(roster, (const CommRecord *)record, timeline);
}

void thread_roster_name_sample(const ThreadRoster *roster, SampleRecord *sample)
{
	const Thread *thread = find(roster, sample->tid);

	if (thread)
		memcpy(sample->thread_name, thread->name, sizeof(sample->thread_name));
}
