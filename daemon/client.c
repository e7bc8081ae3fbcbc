#include "daemon/client.h"

#include "base/error.h"
#include "daemon/control/socket.h"
#include "store/folder.h"

#define MAX_MESSAGE_BYTES (1 << 20)
/* We may meet a daemon that is leaving, or another client that is starting one. */
#define CONNECT_ATTEMPTS 8

static Fd connect_to_any(char **folder)
{
	Fd socket = folder_override() ? -1 : socket_connect(SYSTEM_SOCKET_FOLDER);

	*folder = socket >= 0 ? g_strdup(SYSTEM_SOCKET_FOLDER) : socket_own_folder();
	return socket >= 0 ? socket : socket_connect(*folder);
}

char *client_find_daemon(void)
{
	g_autofree char *folder = NULL;
	g_auto(Fd) socket = connect_to_any(&folder);

	return socket >= 0 ? g_steal_pointer(&folder) : NULL;
}

Message *client_receive(Channel *daemon, GError **error)
{
	Message *message = channel_receive(daemon, error);

	if (!message)
		g_prefix_error(error, "cannot talk to the daemon: ");
	else if (message->kind == MESSAGE_ERROR)
		error_set(error, "%s", (const char *)message->data);
	else
		return message;
	return NULL;
}

/* NULL with no error if none listens. */
static Channel *greet(GError **error)
{
	g_autofree char *folder = NULL;
	Fd socket = connect_to_any(&folder);
	g_autoptr(Channel) daemon = socket >= 0 ? channel_create(socket, MAX_MESSAGE_BYTES) : NULL;

	return daemon && client_receive(daemon, error) ? g_steal_pointer(&daemon) : NULL;
}

/* Returns once it listens or has failed: either way it closes its standard error. */
static void spawn_daemon(GError **error)
{
	const char *argv[] = { "/proc/self/exe",   "perfd",    "daemon",
			       "--exit-when-idle", "--detach", NULL };
	int pipe = -1;

	if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
				      G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
				      NULL, NULL, NULL, NULL, &pipe, error))
		return;

	g_auto(Fd) messages = pipe;
	char said[1024] = "";
	if (read(messages, said, sizeof(said) - 1) > 0)
		error_set(error, "cannot start the daemon: %s",
			  g_strchomp(said) + (g_str_has_prefix(said, "perfd: ") ? 7 : 0));
}

Channel *client_connect(GError **error)
{
	g_autoptr(GError) failure = NULL;
	Channel *daemon = greet(NULL);

	for (guint attempt = 0; !daemon && attempt < CONNECT_ATTEMPTS; attempt++) {
		g_autoptr(GError) refusal = NULL;

		g_usleep(attempt * 10000UL);
		g_clear_error(&failure);
		spawn_daemon(&failure);
		daemon = greet(&refusal);
		if (refusal) {
			g_clear_error(&failure);
			failure = g_steal_pointer(&refusal);
		}
	}
	if (!daemon)
		error_set(error, "%s",
			  failure ? failure->message
				  : "the daemon ended as it began; run `perfd daemon` to see why");
	return daemon;
}

bool client_probe(Sampling *sampling, GError **error)
{
	g_autoptr(Channel) daemon = client_connect(error);

	if (!daemon)
		return false;
	channel_send(daemon, MESSAGE_PROBE, NULL, 0);

	const Message *reply = client_receive(daemon, error);
	if (reply)
		memcpy(sampling, reply->data, MIN(reply->size_bytes, sizeof(*sampling)));
	return reply != NULL;
}

char *client_stop(const char *name, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Channel) daemon = greet(&failure);

	if (failure) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	if (!daemon)
		return g_strdup("");
	channel_send(daemon, MESSAGE_STOP, name, name ? strlen(name) : 0);

	const Message *reply = client_receive(daemon, error);
	return reply ? g_strdup(reply->data) : NULL;
}
