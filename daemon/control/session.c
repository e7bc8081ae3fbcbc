#include "daemon/control/session.h"

#include "base/clock.h"
#include "daemon/control/feed.h"
#include "daemon/target/permission.h"
#include "daemon/target/process.h"

/* How long an ended process stays, for the samples of its teardown. */
#define TEARDOWN_NS NS_PER_SECOND

typedef struct {
	bool awaits_exec;
	guint64 exited_ns; /* 0 while it runs. */
	/* During an exec, its mappings. They are held back until it is known to gain no rights. */
	GPtrArray *loading;
} Member;

struct Session {
	SessionOptions options;
	Program *program;
	CodeMaps *maps; /* NULL without stacks. */
	Feed *feed;
	GHashTable *members; /* By pid. */
	guint exited_count;
	bool missed_mappings;
};

static void member_destroy(void *pointer)
{
	Member *member = pointer;

	g_clear_pointer(&member->loading, g_ptr_array_unref);
	g_free(member);
}

Session *session_create(const SessionOptions *options)
{
	Session *session = g_new0(Session, 1);

	session->options = *options;
	session->program = sampler_program(options->sampler);
	if (options->with_stacks)
		session->maps = code_maps_create(options->sampler, options->owner.uid);
	session->feed = feed_create(options->worker, options->owner.uid, session->maps);
	session->members = g_hash_table_new_full(NULL, NULL, NULL, member_destroy);
	return session;
}

void session_destroy(Session *session)
{
	g_hash_table_unref(session->members);
	feed_destroy(session->feed);
	g_clear_pointer(&session->maps, code_maps_destroy);
	g_free(session);
}

static Member *find_member(const Session *session, guint pid)
{
	return g_hash_table_lookup(session->members, GUINT_TO_POINTER(pid));
}

static Member *add_member(Session *session, guint pid)
{
	Member *member = g_new0(Member, 1);

	g_hash_table_insert(session->members, GUINT_TO_POINTER(pid), member);
	return member;
}

static void remove_member(Session *session, guint pid)
{
	if (g_hash_table_remove(session->members, GUINT_TO_POINTER(pid)))
		feed_add_life(session->feed, RECORD_EXIT, pid, 0);
}

static void feed_mapping(Record *record, void *feed)
{
	feed_add_mapping(feed, (const MmapRecord *)record);
}

bool session_attach(Session *session, guint pid, bool from_exec, GError **error)
{
	/* Checked once it is followed, so that an exec is seen either here or by its record. */
	if (!program_follow(session->program, pid, session->options.with_stacks, error) ||
	    !permission_check(&session->options.owner, pid, error))
		return false;
	add_member(session, pid)->awaits_exec = from_exec;
	if (!from_exec)
		process_list_code(pid, feed_mapping, session->feed);
	return true;
}

/* A child that is born while we look is either listed by the next look, or has a followed parent.
 */
void session_attach_descendants(Session *session)
{
	for (bool found = true; found;) {
		g_autoptr(GArray) all = process_list_parents();

		found = false;
		for (guint i = 0; i < all->len; i++) {
			Parentage one = g_array_index(all, Parentage, i);

			if (find_member(session, one.parent_pid) &&
			    !find_member(session, one.pid) &&
			    one.pid != (guint)session->options.owner.pid)
				found |= session_attach(session, one.pid, false, NULL);
		}
	}
}

/* The events run at the highest rate that any session asks for; the others take a random part. */
static void take_sample(Session *session, SampleRecord *sample)
{
	const Sampling *sampling = &session->options.sampling;

	if ((sample->source == SOURCE_CPU_CLOCK) != (sampling->source == SOURCE_CPU_CLOCK))
		return;

	double part =
		sampling->rate_hz / sampler_rate_hz(session->options.sampler, sampling->source);
	guint64 weight = sample->weight;

	feed_add_lost(session->feed, (guint64)(sample->lost * part + g_random_double()));
	if (g_random_double() >= part)
		return;
	sample->weight = (guint64)((double)weight / part);
	feed_add_sample(session->feed, sample);
	sample->weight = weight;
}

static void take_fork(Session *session, const LifeRecord *fork)
{
	guint pid = fork->header.pid;

	remove_member(session, pid);
	if (find_member(session, fork->parent_pid)) {
		add_member(session, pid);
		feed_add_life(session->feed, RECORD_FORK, pid, fork->parent_pid);
	}
}

static void take_exec(Session *session, Member *member, const LifeRecord *exec)
{
	g_autoptr(GPtrArray) mappings = g_steal_pointer(&member->loading);
	guint pid = exec->header.pid;

	if (exec->privileged && session->options.owner.uid != 0) {
		remove_member(session, pid);
		return;
	}
	member->awaits_exec = false;
	feed_add_life(session->feed, RECORD_EXEC, pid, 0);
	if (mappings)
		g_ptr_array_foreach(mappings, (GFunc)feed_mapping, session->feed);
	else
		process_list_code(pid, feed_mapping, session->feed);
}

static void take_of_member(Session *session, Member *member, Record *record)
{
	if (record->kind == RECORD_SAMPLE && !member->awaits_exec) {
		take_sample(session, (SampleRecord *)record);
	} else if (record->kind == RECORD_EXEC_BEGUN) {
		g_clear_pointer(&member->loading, g_ptr_array_unref);
		member->loading = g_ptr_array_new_with_free_func(g_free);
	} else if (record->kind == RECORD_MMAP && member->loading) {
		g_ptr_array_add(member->loading, g_memdup2(record, record->size_bytes));
	} else if (record->kind == RECORD_MMAP && !member->exited_ns) {
		feed_mapping(record, session->feed);
	} else if (record->kind == RECORD_EXEC) {
		take_exec(session, member, (const LifeRecord *)record);
	} else if (record->kind == RECORD_EXIT) {
		member->exited_ns = record->time_ns;
		session->exited_count++;
	}
}

Interest session_take(Session *session, Record *record)
{
	Member *member = find_member(session, record->pid);

	if (record->kind == RECORD_GAP)
		session->missed_mappings = true;
	else if (record->kind == RECORD_FORK)
		take_fork(session, (const LifeRecord *)record);
	else if (member)
		take_of_member(session, member, record);
	if (!find_member(session, record->pid))
		return WANTS_NOTHING;
	return session->maps ? WANTS_STACKS : WANTS_SAMPLES;
}

void session_take_table(Session *session, const Message *message)
{
	if (session->maps)
		code_maps_take_table(session->maps, message);
}

static gboolean forget_if_gone(void *key, void *value, void *context)
{
	Session *session = context;
	const Member *member = value;
	guint pid = GPOINTER_TO_UINT(key);

	if (!member->exited_ns)
		return FALSE;
	if (clock_now_ns() - member->exited_ns < TEARDOWN_NS) {
		session->exited_count++;
		return FALSE;
	}
	feed_add_lost(session->feed, program_lost_samples(session->program, pid));
	program_unfollow(session->program, pid, true);
	feed_add_life(session->feed, RECORD_EXIT, pid, 0);
	return TRUE;
}

static void list_code_again(void *key, G_GNUC_UNUSED void *member, void *context)
{
	Session *session = context;

	if (permission_check(&session->options.owner, GPOINTER_TO_UINT(key), NULL))
		process_list_code(GPOINTER_TO_UINT(key), feed_mapping, session->feed);
}

const char *session_flush(Session *session)
{
	if (session->exited_count > 0) {
		session->exited_count = 0;
		g_hash_table_foreach_remove(session->members, forget_if_gone, session);
	}
	if (session->missed_mappings)
		g_hash_table_foreach(session->members, list_code_again, session);
	session->missed_mappings = false;
	if (session->maps)
		code_maps_flush(session->maps);
	if (!feed_flush(session->feed))
		return "its worker fell too far behind";
	return g_hash_table_size(session->members) == 0 && session->options.owner.uid != 0
		       ? "its target gained privileges"
		       : NULL;
}

static void count_lost(void *key, void *value, void *context)
{
	Session *session = context;
	const Member *member = value;

	feed_add_lost(session->feed, program_lost_samples(session->program, GPOINTER_TO_UINT(key)));
	if (member->exited_ns)
		program_unfollow(session->program, GPOINTER_TO_UINT(key), true);
}

void session_end(Session *session, bool complete, const char *reason)
{
	g_hash_table_foreach(session->members, count_lost, session);
	feed_end(session->feed, complete, reason);
}
