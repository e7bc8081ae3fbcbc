#include "daemon/control/targets.h"

#include <glib-unix.h>

#include "base/error.h"
#include "daemon/target/cgroup.h"
#include "daemon/target/process.h"

/* Children are followed as they are born; this is for processes that are moved in or out. */
#define LOOK_MS 500
/* A unit's cgroup is deleted and made again when the unit restarts. */
#define LOOKS_BEFORE_GONE (10000 / LOOK_MS)

typedef struct {
	Fd pidfd;
	guint watch;
} Named;

struct Targets {
	TargetsOptions options;
	GArray *named;
	guint live_count;

	char *cgroup;
	guint timer;
	guint empty_looks;
};

static gboolean on_exit_of_named(int pidfd, G_GNUC_UNUSED GIOCondition condition, void *context)
{
	Targets *targets = context;

	for (guint i = 0; i < targets->named->len; i++)
		if (g_array_index(targets->named, Named, i).pidfd == pidfd)
			g_array_index(targets->named, Named, i).watch = 0;
	if (--targets->live_count == 0)
		targets->options.on_gone(ENDING_TARGET_EXITED, targets->options.context);
	return G_SOURCE_REMOVE;
}

static void named_deinit(void *pointer)
{
	Named *named = pointer;

	g_clear_handle_id(&named->watch, g_source_remove);
	fd_clear(&named->pidfd);
}

static bool attach_named(Targets *targets, Fd *pidfd, bool from_exec, GError **error)
{
	guint pid = process_from_pidfd(*pidfd);

	if (pid == 0)
		return error_set(error, "the target has ended, or is outside the daemon's pid "
					"namespace");
	if (!session_attach(targets->options.session, pid, from_exec, error))
		return false;
	/* While the pidfd's process lives its id is its own, so it is the one that was checked. */
	if (process_from_pidfd(*pidfd) != pid)
		return error_set(error, "process %u has ended", pid);

	Named named = { *pidfd, g_unix_fd_add(*pidfd, G_IO_IN, on_exit_of_named, targets) };
	*pidfd = -1;
	g_array_append_val(targets->named, named);
	targets->live_count++;
	return true;
}

static GArray *list_everything(void)
{
	g_autoptr(GArray) all = process_list_parents();
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint i = 0; i < all->len; i++)
		g_array_append_val(pids, g_array_index(all, Parentage, i).pid);
	return pids;
}

static gboolean look_at_cgroup(void *context)
{
	Targets *targets = context;
	g_autoptr(GArray) pids = cgroup_list_processes(targets->cgroup);

	targets->empty_looks = pids ? 0 : targets->empty_looks + 1;
	if (pids)
		session_match(targets->options.session, pids);
	if (targets->empty_looks >= LOOKS_BEFORE_GONE)
		targets->options.on_gone("its cgroup was deleted", targets->options.context);
	return G_SOURCE_CONTINUE;
}

static bool attach(Targets *targets, Message *start, GError **error)
{
	const StartRequest *request = start->data;

	if (request->cgroup[0]) {
		if (!cgroup_check(request->cgroup, targets->options.owner, error))
			return false;
		targets->cgroup = g_strdup(request->cgroup);
		targets->timer = g_timeout_add(LOOK_MS, look_at_cgroup, targets);
		return look_at_cgroup(targets);
	}
	if (request->all && targets->options.owner != 0)
		return error_set(error, "only root may profile every process; run perfd with sudo");
	if (request->all) {
		g_autoptr(GArray) pids = list_everything();

		session_match(targets->options.session, pids);
	}
	for (guint i = 0; i < start->fd_count; i++)
		if (!attach_named(targets, &start->fds[i], request->from_exec, error))
			return false;
	if (!request->from_exec)
		session_attach_descendants(targets->options.session);
	return true;
}

Targets *targets_create(const TargetsOptions *options, Message *start, GError **error)
{
	g_autoptr(Targets) targets = g_new0(Targets, 1);

	targets->options = *options;
	targets->named = g_array_new(FALSE, FALSE, sizeof(Named));
	g_array_set_clear_func(targets->named, named_deinit);
	return attach(targets, start, error) ? g_steal_pointer(&targets) : NULL;
}

void targets_destroy(Targets *targets)
{
	g_clear_handle_id(&targets->timer, g_source_remove);
	g_array_unref(targets->named);
	g_free(targets->cgroup);
	g_free(targets);
}

bool targets_are_out_of_reach(const Targets *targets)
{
	if (!session_is_empty(targets->options.session))
		return false;
	/* A pidfd tells of an exit only once the teardown is over. */
	for (guint i = 0; i < targets->named->len; i++)
		if (process_has_memory(
			    process_from_pidfd(g_array_index(targets->named, Named, i).pidfd)))
			return true;
	return false;
}
