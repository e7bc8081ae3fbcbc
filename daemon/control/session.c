#include "daemon/control/session.h"

#include "base/clock.h"
#include "daemon/control/bursts.h"
#include "daemon/control/feed.h"
#include "daemon/target/permission.h"
#include "daemon/target/process.h"
#include "daemon/target/rank.h"

/* How long an ended process stays, for the samples of its teardown. */
#define TEARDOWN_NS NS_PER_SECOND

typedef struct {
	bool awaits_exec;
	guint rank_number;
	guint times_unlisted; /* By session_match, in a row. */
	guint64 checked_ns;   /* Earlier samples were taken for others, and perhaps of another
				 program. */
	guint64 exited_ns;    /* 0 while it runs. */
	/* During an exec, its mappings. They are held back until it is known to gain no rights. */
	GPtrArray *loading;
} Member;

struct Session {
	SessionOptions options;
	Way *way;
	CodeMaps *maps; /* NULL unless the kernel walks its stacks. */
	Feed *feed;
	BurstAccount *account;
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

static Interest on_record(Record *record, void *context);

Session *session_create(const SessionOptions *options, GError **error)
{
	Session *session = g_new0(Session, 1);

	session->options = *options;
	session->options.plan.on_record = on_record;
	session->options.plan.context = session;
	session->way = sampler_way(options->sampler);
	if (options->plan.with_stacks && session->way->program)
		session->maps = code_maps_create(session->way, options->owner.uid);
	session->feed = feed_create(options->worker, &options->owner, session->maps);
	session->members = g_hash_table_new_full(NULL, NULL, NULL, member_destroy);
	session->account = bursts_join(options->bursts, session);
	if (sampler_join(options->sampler, &session->options.plan, error))
		return session;
	session_destroy(session);
	return NULL;
}

void session_destroy(Session *session)
{
	bursts_leave(session->account);
	sampler_leave(session->options.sampler, &session->options.plan);
	g_hash_table_unref(session->members);
	feed_destroy(session->feed);
	g_clear_pointer(&session->maps, code_maps_destroy);
	g_free(session);
}

static Member *find_member(const Session *session, guint pid)
{
	return g_hash_table_lookup(session->members, GUINT_TO_POINTER(pid));
}

const SessionOptions *session_options(const Session *session)
{
	return &session->options;
}

bool session_has_process(const Session *session, guint pid)
{
	const Member *member = find_member(session, pid);

	return member && !member->awaits_exec && !member->exited_ns && !member->loading;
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
	/* Checked again once it is followed, so that an exec is seen either here or by its record.
	 */
	if (!permission_check(&session->options.owner, pid, error) ||
	    !session->way->follow(session->way, &session->options.plan, pid, error) ||
	    !permission_check(&session->options.owner, pid, error))
		return false;

	Member *member = add_member(session, pid);
	member->checked_ns = clock_now_ns();
	member->awaits_exec = from_exec;
	member->rank_number = rank_number_of(pid);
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

/* One that is listed only just before it ends is missing from the next list at once. */
static gboolean drop_if_unlisted(void *pid, void *value, void *context)
{
	Member *member = value;

	if (member->exited_ns || ++member->times_unlisted <= 2)
		return FALSE;
	feed_add_life(((Session *)context)->feed, RECORD_EXIT, GPOINTER_TO_UINT(pid), 0);
	return TRUE;
}

void session_match(Session *session, const GArray *pids)
{
	for (guint i = 0; i < pids->len; i++) {
		Member *member = find_member(session, g_array_index(pids, guint, i));

		if (member)
			member->times_unlisted = 0;
		else
			session_attach(session, g_array_index(pids, guint, i), false, NULL);
	}
	g_hash_table_foreach_remove(session->members, drop_if_unlisted, session);
}

/* One with no weight was taken for another session. */
static void take_sample(Session *session, SampleRecord *sample)
{
	feed_add_lost(session->feed, sample->lost);
	if (!session->options.plan.with_stacks) {
		sample->stack_end = STACK_NOT_TAKEN;
		sample->frame_count = 0;
		sample->header.size_bytes = sizeof(*sample) + sample->top_bytes;
	}
	if (sample->weight > 0 && bursts_pass_sample(session->account, sample))
		feed_add_sample(session->feed, sample);
}

/* During an exec, the registers and the stack may already be those of a privileged program. */
static void drop_user_state(SampleRecord *sample)
{
	sample->header.size_bytes = sizeof(*sample);
	sample->process_addr = 0;
	sample->has_registers = false;
	sample->stack_end = sample->in_kernel && sample->stack_end != STACK_NOT_TAKEN
				    ? STACK_IN_EXEC
				    : STACK_NOT_TAKEN;
	sample->top_bytes = sample->frame_count = 0;
	memset(sample->registers, 0, sizeof(sample->registers));
}

static void take_fork(Session *session, const LifeRecord *fork)
{
	guint pid = fork->header.pid;

	remove_member(session, pid);

	const Member *parent = find_member(session, fork->parent_pid);
	if (parent) {
		add_member(session, pid)->rank_number = parent->rank_number;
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
	member->rank_number = rank_number_of(pid) ?: member->rank_number;
	bursts_note_exec(session->account, pid);
	feed_add_life(session->feed, RECORD_EXEC, pid, 0);
	if (mappings)
		g_ptr_array_foreach(mappings, (GFunc)feed_mapping, session->feed);
	else if (permission_check(&session->options.owner, pid, NULL))
		process_list_code(pid, feed_mapping, session->feed);
}

static void take_of_member(Session *session, Member *member, Record *record)
{
	if (record->kind == RECORD_SAMPLE && !member->awaits_exec &&
	    record->time_ns >= member->checked_ns) {
		((SampleRecord *)record)->rank_number = member->rank_number;
		if (member->loading)
			drop_user_state((SampleRecord *)record);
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

static Interest on_record(Record *record, void *context)
{
	Session *session = context;
	Member *member = find_member(session, record->pid);

	if (record->kind == RECORD_GAP)
		session->missed_mappings = true;
	else if (record->kind == RECORD_STARVATION || (record->kind == RECORD_THROTTLE && member))
		feed_add_record(session->feed, record);
	else if (record->kind == RECORD_FORK)
		take_fork(session, (const LifeRecord *)record);
	else if (member)
		take_of_member(session, member, record);
	if (!find_member(session, record->pid))
		return WANTS_NOTHING;
	return session->options.plan.with_stacks ? WANTS_STACKS : WANTS_SAMPLES;
}

void session_take_table(Session *session, const Message *message)
{
	if (session->maps)
		code_maps_take_table(session->maps, message);
}

void session_take_burst(Session *session, const Message *message)
{
	if (message->kind == MESSAGE_MEMORY)
		bursts_lend_memory(session->account, message);
	else
		bursts_take_request(session->account, message);
}

/* Returns the weight that was missed. */
static double settle(Session *session, guint pid)
{
	Shortfall shortfall = session->way->settle(session->way, &session->options.plan, pid);

	feed_add_lost(session->feed, shortfall.lost);
	return shortfall.missed_weight;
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
	settle(session, pid);
	feed_add_life(session->feed, RECORD_EXIT, pid, 0);
	return TRUE;
}

static void list_code_again(void *key, G_GNUC_UNUSED void *member, void *context)
{
	Session *session = context;

	if (permission_check(&session->options.owner, GPOINTER_TO_UINT(key), NULL))
		process_list_code(GPOINTER_TO_UINT(key), feed_mapping, session->feed);
}

bool session_flush(Session *session)
{
	if (session->exited_count > 0) {
		session->exited_count = 0;
		g_hash_table_foreach_remove(session->members, forget_if_gone, session);
	}
	if (session->missed_mappings)
		g_hash_table_foreach(session->members, list_code_again, session);
	session->missed_mappings = false;
	feed_release_files(session->feed, session->members);
	if (session->maps)
		code_maps_flush(session->maps);
	if (feed_wants_haste(session->feed))
		sampler_hurry(session->options.sampler);
	return feed_flush(session->feed);
}

bool session_is_empty(const Session *session)
{
	return g_hash_table_size(session->members) == 0;
}

static void settle_member(void *pid, G_GNUC_UNUSED void *member, void *session)
{
	settle(session, GPOINTER_TO_UINT(pid));
}

void session_end(Session *session, bool complete, const char *reason)
{
	const Sampling *sampling = &session->options.plan.sampling;
	double per_second = sampling->source == SOURCE_CYCLES ? sampling->clock_hz : NS_PER_SECOND;

	g_hash_table_foreach(session->members, settle_member, session);
	bursts_settle(session->account);
	feed_end(session->feed, settle(session, 0) / per_second, complete, reason);
}
