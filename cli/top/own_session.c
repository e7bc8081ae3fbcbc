#include "cli/top/own_session.h"

#include <glib-unix.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "store/folder.h"

#define MAX_MESSAGE_BYTES 4096

static gboolean on_parent_gone(G_GNUC_UNUSED gint link, G_GNUC_UNUSED GIOCondition condition,
			       G_GNUC_UNUSED gpointer context)
{
	kill(getpid(), SIGTERM);
	return G_SOURCE_REMOVE;
}

/* The parent gets one message: an empty string once sampling runs, or else the reason. */
static void run_worker(const WorkerOptions *options, Fd link)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Worker) worker = worker_create(options, &error);
	const char *message = worker && worker_publish(worker, &error) ? "" : error->message;

	if (!error)
		worker_detach();
	send(link, message, MIN(strlen(message) + 1, MAX_MESSAGE_BYTES), MSG_NOSIGNAL);
	if (error)
		return;
	g_unix_fd_add(link, G_IO_IN | G_IO_HUP, on_parent_gone, NULL);
	worker_run(worker, NULL, NULL);
}

static void remove_files(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	folder_delete_profile(path);
	rmdir(folder);
}

static G_NORETURN void run_child(const SessionChoices *choices, const char *path, Fd link)
{
	WorkerOptions options = choices->worker;

	options.output = path;
	options.is_unlisted = true;
	/* The worker blocks these and reads them. At other times, they must not strand the files.
	 */
	signal(SIGTERM, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	run_worker(&options, link);
	/* A job that has ended stays on the screen. */
	while (read(link, &(char){ 0 }, 1) < 0 && errno == EINTR)
		continue;
	remove_files(path);
	_exit(EXIT_SUCCESS);
}

bool own_session_init(OwnSession *session, const SessionChoices *choices, GError **error)
{
	g_autofree char *folder = g_dir_make_tmp("perfd-top-XXXXXX", error);
	char message[MAX_MESSAGE_BYTES + 1] = "";
	Fd ends[2];

	*session = (OwnSession){ .link = -1 };
	if (!folder)
		return false;
	g_autofree char *absolute = g_canonicalize_filename(folder, NULL);

	session->path = g_build_filename(absolute, "top" PROFILE_SUFFIX, NULL);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set_errno(error, "cannot start the session's worker");
	pid_t worker = fork();

	session->link = ends[worker == 0];
	close(ends[worker != 0]);
	if (worker < 0)
		return error_set_errno(error, "cannot start the session's worker");
	if (worker == 0)
		run_child(choices, session->path, session->link);
	session->worker = worker;
	if (read(session->link, message, MAX_MESSAGE_BYTES) <= 0)
		return error_set(error, "the session's worker died");
	return !*message || error_set(error, "%s", message);
}

void own_session_deinit(OwnSession *session)
{
	if (!session->path)
		return;
	fd_clear(&session->link);
	if (session->worker)
		waitpid(session->worker, NULL, 0);
	remove_files(session->path);
	g_clear_pointer(&session->path, g_free);
}
