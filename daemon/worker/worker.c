#include "daemon/worker/worker.h"

#include <glib-unix.h>
#include <signal.h>
#include <sys/pidfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/client.h"
#include "daemon/reader/cache.h"
#include "daemon/self.h"
#include "daemon/target/cgroup.h"
#include "daemon/target/process.h"
#include "daemon/target/rank.h"
#include "daemon/target/slurm.h"
#include "daemon/worker/recording.h"
#include "daemon/worker/session_row.h"
#include "store/folder.h"

#define COMMIT_MS 1000

struct Worker {
	SessionRow session; /* What each period begins with. */
	Sampling sampling;
	Destination destination;
	bool from_exec;
	double rotate_seconds;
	double keep_seconds;
	bool is_unlisted;
	Channel *daemon;
	Recording *current;
	Recording *closing; /* The period before, until its functions are known. */

	Fd signals;
	int signal;
	guint64 signalled_ns; /* At the first one. */
	bool commits_next;
	GError *failure;
	ProgressFunc *progress;
};

static bool explain_missing_process(guint pid, GError **error)
{
	int cause = errno;
	g_autofree char *status = process_read(pid, "status");
	guint64 leader = g_ascii_strtoull(process_field(status, "Tgid"), NULL, 10);

	if (leader != 0 && leader != pid)
		return error_set(error,
				 "%u is a thread of process %" G_GUINT64_FORMAT
				 "; give that to --pid, and the thread to `report --thread`",
				 pid, leader);
	if (cause == ESRCH || cause == EINVAL)
		return error_set(error, "there is no process %u; check the id with ps or pgrep",
				 pid);
	return error_set(error, "cannot attach to process %u: pidfd_open: %s%s", pid,
			 g_strerror(cause),
			 cause == ENOSYS ? "; perfd needs Linux 5.3 or later" : "");
}

/* A pidfd means the same process to the daemon, whatever its namespace and however late. */
static GArray *open_targets(const GArray *pids, GError **error)
{
	g_autoptr(GArray) pidfds = g_array_new(FALSE, FALSE, sizeof(Fd));

	g_array_set_clear_func(pidfds, (GDestroyNotify)fd_clear);
	for (guint i = 0; i < pids->len; i++) {
		Fd pidfd = pidfd_open(g_array_index(pids, pid_t, i), 0);

		if (pidfd < 0) {
			explain_missing_process(g_array_index(pids, guint, i), error);
			return NULL;
		}
		g_array_append_val(pidfds, pidfd);
	}
	return g_steal_pointer(&pidfds);
}

static bool find_cgroup(const WorkerOptions *options, StartRequest *request, GError **error)
{
	if (!options->cgroup && !options->unit)
		return true;

	g_autofree char *folder = options->unit ? cgroup_find_unit(options->unit, error)
						: cgroup_find(options->cgroup, error);
	return folder &&
	       (g_strlcpy(request->cgroup, folder, CGROUP_PATH_BYTES) < CGROUP_PATH_BYTES ||
		error_set(error, "the cgroup's path is over %d bytes", CGROUP_PATH_BYTES));
}

static char *name_job(const WorkerOptions *options, guint pid)
{
	if (options->cgroup)
		return g_path_get_basename(options->cgroup);
	if (options->command || options->unit || options->all)
		return g_strdup(options->command ?: options->unit ?: "all");
	return g_strchomp(process_read(pid, "comm") ?: g_strdup(""));
}

static void describe_session(SessionRow *session, const WorkerOptions *options)
{
	guint pid = options->pids->len > 0 ? g_array_index(options->pids, guint, 0) : 0;
	g_autofree char *command = name_job(options, pid);

	session_row_describe(session, command, pid, options->name);
}

static void note_sampling(Worker *worker, const Sampling *sampling)
{
	SessionRow *session = &worker->session;

	worker->sampling = *sampling;
	session->event = sampling->source;

	session->rate_hz = sampling->rate_hz;
	session->cost = sampling->cost;
	session->clock_hz = sampling->clock_hz;
	session->efficiency_clock_hz = sampling->efficiency_clock_hz;
	worker->current->session = *session;
	recording_begin(worker->current);
}

/* Only the daemon knows of sessions that write elsewhere, or that have no file yet. */
static bool choose_another_name(Worker *worker, const WorkerOptions *options, guint number,
				GError **error)
{
	SessionRow *session = &worker->session;

	if (options->name)
		return error_set(error, "a session named '%s' is running; choose another --name",
				 options->name);
	g_free(session->name);
	session->name = folder_choose_name(session->command, session->pid, number);
	if (!options->output) {
		g_free(worker->destination.path);
		worker->destination.path = folder_session_path(session->name);
	}
	return true;
}

static const Message *await_start(Worker *worker, GError **error)
{
	Message *message = NULL;

	while ((message = client_receive(worker->daemon, error)) &&
	       message->kind != MESSAGE_SAMPLING && message->kind != MESSAGE_NAME_TAKEN)
		intake_take(worker->current->intake, message);
	return message;
}

static bool start_sampling(Worker *worker, const WorkerOptions *options, const GArray *pidfds,
			   GError **error)
{
	StartRequest request = {
		options->wish, options->duration_seconds, options->from_exec, options->all, "", ""
	};
	const Message *reply = NULL;
	guint number = 1;

	if (!find_cgroup(options, &request, error))
		return false;
	do {
		g_strlcpy(request.name, worker->session.name, sizeof(request.name));
		channel_send_fds(worker->daemon, MESSAGE_START, &request, sizeof(request),
				 (const Fd *)pidfds->data, pidfds->len);
		reply = await_start(worker, error);
	} while (reply && reply->kind == MESSAGE_NAME_TAKEN &&
		 choose_another_name(worker, options, ++number, error));
	if (!reply || reply->kind != MESSAGE_SAMPLING)
		return false;
	note_sampling(worker, reply->data);
	return true;
}

bool worker_find_destination(const WorkerOptions *options, const SessionRow *session,
			     Destination *destination, GError **error)
{
	g_autofree char *path =
		options->output ? rank_expand_path(options->output, session->pid) : NULL;
	g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;

	/* The ranks of a job have nobody to make their folder first. */
	if (path && !g_str_equal(path, options->output))
		g_mkdir_with_parents(folder, 0777);
	return destination_init(destination, path, session->name, options->rotate_seconds > 0,
				error);
}

/* Where a job's separate debug files may lie: beside its program, or where it was built. */
static GStrv list_job_folders(const GArray *pids)
{
	g_autoptr(GStrvBuilder) folders = g_strv_builder_new();

	for (guint i = 0; i < pids->len; i++) {
		g_autofree char *exe =
			g_strdup_printf("/proc/%u/exe", g_array_index(pids, guint, i));
		g_autofree char *cwd =
			g_strdup_printf("/proc/%u/cwd", g_array_index(pids, guint, i));
		g_autofree char *program = g_file_read_link(exe, NULL);
		g_autofree char *beside = program ? g_path_get_dirname(program) : NULL;
		g_autofree char *current = g_file_read_link(cwd, NULL);

		g_strv_builder_add_many(folders, beside, current, NULL);
	}
	return g_strv_builder_end(folders);
}

Worker *worker_create(const WorkerOptions *options, GError **error)
{
	g_autoptr(Worker) worker = g_new0(Worker, 1);
	bool found =
		!options->slurm_job || slurm_find_job(options->slurm_job, options->pids, error);
	g_autoptr(GArray) pidfds = found ? open_targets(options->pids, error) : NULL;

	worker->signals = -1;
	if (!pidfds || !(worker->daemon = client_connect(error)))
		return NULL;

	self_prepare("perfd-worker");
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	worker->signals = self_watch_signals();
	describe_session(&worker->session, options);
	worker->from_exec = options->from_exec;
	worker->rotate_seconds = options->rotate_seconds;
	worker->keep_seconds = options->keep_seconds;
	worker->is_unlisted = options->is_unlisted;
	if (!worker_find_destination(options, &worker->session, &worker->destination, error) ||
	    !(worker->current = recording_create(&worker->destination, &worker->session,
						 worker->daemon, NULL, error)))
		return NULL;

	g_autofree char *folder = g_path_get_dirname(worker->destination.path);
	g_auto(GStrv) job_folders = list_job_folders(options->pids);

	if (!self_drop_capabilities(folder, job_folders, error) ||
	    !start_sampling(worker, options, pidfds, error))
		return NULL;
	return g_steal_pointer(&worker);
}

void worker_destroy(Worker *worker)
{
	g_clear_pointer(&worker->closing, recording_destroy);
	g_clear_pointer(&worker->current, recording_destroy);
	/* Last, since `perfd stop` returns when we hang up. */
	g_clear_pointer(&worker->daemon, channel_destroy);
	self_unwatch_signals(&worker->signals);
	g_clear_error(&worker->failure);
	session_row_deinit(&worker->session);
	destination_deinit(&worker->destination);
	g_free(worker);
}

bool worker_publish(Worker *worker, GError **error)
{
	if (!recording_publish(worker->current, error))
		return false;
	/* One may be left from an earlier session of this name. */
	folder_take_stop(worker->destination.path);
	if (!worker->is_unlisted)
		folder_set_latest(worker->destination.path);
	return true;
}

void worker_detach(void)
{
	self_detach();
}

static void on_message(Message *message, G_GNUC_UNUSED const GError *error, void *context)
{
	Worker *worker = context;

	if (!message) {
		recording_end(worker->current, "the daemon died", false);
	} else if (message->kind == MESSAGE_END) {
		const EndMessage *end = message->data;

		worker->current->session.lost += end->lost;
		worker->current->session.missed_seconds += end->missed_seconds;
		worker->current->session.is_whole_run =
			worker->from_exec && g_str_equal(end->reason, ENDING_TARGET_EXITED) &&
			!worker->destination.rotates;
		recording_end(worker->current, end->reason, end->complete);
	} else {
		intake_take(worker->current->intake, message);
	}
}

static gboolean on_signal(int signals, G_GNUC_UNUSED GIOCondition condition, void *context)
{
	Worker *worker = context;
	if (worker->signal == 0)
		worker->signalled_ns = clock_now_ns();
	/* timeout(1) sends each signal twice: to its child, and to its process group. */
	bool again = clock_now_ns() - worker->signalled_ns > NS_PER_SECOND;

	worker->signal = self_read_signal(signals);
	/* A second one does not wait for a daemon or a reader that hangs. */
	if (again && worker->signal == SIGINT && !worker->failure)
		error_set(&worker->failure, "interrupted; the profile is incomplete");
	channel_send(worker->daemon, MESSAGE_FINISH, NULL, 0);
	return G_SOURCE_CONTINUE;
}

/* Look-ups and commits take turns, so that most places are known by the time that they are shown.
 */
static gboolean on_half_period(void *context)
{
	Worker *worker = context;

	if (folder_take_stop(worker->destination.path))
		channel_send(worker->daemon, MESSAGE_FINISH, NULL, 0);
	worker->commits_next = !worker->commits_next;
	if (worker->commits_next)
		intake_look_up(worker->current->intake);
	else if (!worker->failure)
		recording_commit(worker->current, &worker->failure);
	if (worker->progress) {
		recording_update_time(worker->current);
		worker->progress(&worker->current->session);
	}
	return G_SOURCE_CONTINUE;
}

static gboolean on_rotation(void *context)
{
	Worker *worker = context;

	if (worker->closing || worker->failure || worker->current->session.ending)
		return G_SOURCE_CONTINUE;
	destination_prune(&worker->destination, worker->keep_seconds);

	g_autoptr(Recording) next =
		recording_create(&worker->destination, &worker->session, worker->daemon,
				 worker->current, &worker->failure);
	if (next)
		recording_begin(next);
	if (next && recording_publish(next, &worker->failure)) {
		recording_end(worker->current, "its period was over", true);
		worker->closing = worker->current;
		worker->current = g_steal_pointer(&next);
		recording_commit(worker->closing, &worker->failure);
	}
	return G_SOURCE_CONTINUE;
}

static void serve(Worker *worker)
{
	guint sources[] = {
		g_unix_fd_add(worker->signals, G_IO_IN, on_signal, worker),
		g_timeout_add(COMMIT_MS / 2, on_half_period, worker),
		worker->rotate_seconds > 0
			? g_timeout_add((guint)(worker->rotate_seconds * 1000), on_rotation, worker)
			: 0,
	};

	channel_watch(worker->daemon, on_message, worker);
	while (!worker->failure && (worker->closing || !recording_is_settled(worker->current))) {
		if (!worker->closing || !recording_is_settled(worker->closing))
			g_main_context_iteration(NULL, TRUE);
		else if (recording_close(worker->closing, &worker->failure))
			g_clear_pointer(&worker->closing, recording_destroy);
	}
	for (guint i = 0; i < G_N_ELEMENTS(sources); i++)
		g_clear_handle_id(&sources[i], g_source_remove);
}

bool worker_run(Worker *worker, ProgressFunc *progress, GError **error)
{
	worker->progress = progress;
	cache_trim();
	serve(worker);
	if (!worker->failure && recording_close(worker->current, &worker->failure))
		return worker->current->is_whole ||
		       error_set(error, "the session was cut short: %s",
				 worker->current->session.ending);
	if (worker->closing)
		recording_abandon(worker->closing, worker->failure->message);
	recording_abandon(worker->current, worker->failure->message);
	g_propagate_error(error, g_steal_pointer(&worker->failure));
	return false;
}

const Sampling *worker_sampling(const Worker *worker)
{
	return &worker->sampling;
}

const SessionRow *worker_session(const Worker *worker)
{
	return &worker->current->session;
}

const char *worker_path(const Worker *worker)
{
	return worker->destination.path;
}

int worker_signal(const Worker *worker)
{
	return worker->signal;
}
