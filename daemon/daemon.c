#include "daemon/daemon.h"

#include <glib-unix.h>
#include <sys/socket.h>

#include "base/error.h"
#include "daemon/control/manager.h"
#include "daemon/control/socket.h"
#include "daemon/self.h"

#define IDLE_SECONDS 30
/* After SIGTERM, for the workers to take their last records. */
#define GRACE_SECONDS 3

typedef struct {
	DaemonOptions options;
	Listener listener;
	Manager *manager;
	guint idle_seconds;
	bool ending;
	guint ending_seconds;
} Daemon;

static gboolean on_connection(int listening, G_GNUC_UNUSED GIOCondition condition, void *context)
{
	Daemon *daemon = context;
	Fd socket = accept4(listening, NULL, NULL, SOCK_CLOEXEC);

	daemon->idle_seconds = 0;
	if (socket >= 0)
		manager_accept(daemon->manager, socket);
	else if (errno == EMFILE)
		g_usleep(10000); /* The connection stays waiting; do not spin on it. */
	return G_SOURCE_CONTINUE;
}

static gboolean on_signal(int signals, G_GNUC_UNUSED GIOCondition condition, void *context)
{
	Daemon *daemon = context;

	self_read_signal(signals);
	manager_end_sessions(daemon->manager, "the daemon was stopped");
	daemon->ending = true;
	return G_SOURCE_CONTINUE;
}

static gboolean on_second(void *context)
{
	Daemon *daemon = context;

	daemon->ending_seconds += daemon->ending;
	daemon->idle_seconds = manager_has_clients(daemon->manager) ? 0 : daemon->idle_seconds + 1;
	return G_SOURCE_CONTINUE;
}

static bool is_done(const Daemon *daemon)
{
	if (manager_has_clients(daemon->manager))
		return daemon->ending_seconds >= GRACE_SECONDS;
	return daemon->ending || !listener_is_reachable(&daemon->listener) ||
	       (daemon->options.exit_when_idle && daemon->idle_seconds >= IDLE_SECONDS);
}

static void serve(Daemon *daemon)
{
	g_auto(Fd) signals = self_watch_signals();
	g_autoptr(Manager) manager = manager_create();
	guint sources[] = {
		g_unix_fd_add(daemon->listener.socket, G_IO_IN, on_connection, daemon),
		g_unix_fd_add(signals, G_IO_IN, on_signal, daemon),
		g_timeout_add_seconds(1, on_second, daemon),
	};

	daemon->manager = manager;
	while (!is_done(daemon))
		g_main_context_iteration(NULL, TRUE);
	for (guint i = 0; i < G_N_ELEMENTS(sources); i++)
		g_source_remove(sources[i]);
	/* First, so that the next daemon need not wait while this one frees its events. */
	listener_deinit(&daemon->listener);
}

bool daemon_run(DaemonOptions options, GError **error)
{
	Daemon daemon = { .options = options };

	self_prepare("perfd-daemon");
	if (!listener_init(&daemon.listener, error) ||
	    !g_unix_set_fd_nonblocking(daemon.listener.socket, TRUE, error)) {
		listener_deinit(&daemon.listener);
		return false;
	}
	if (options.detach)
		self_detach();
	serve(&daemon);
	return true;
}
