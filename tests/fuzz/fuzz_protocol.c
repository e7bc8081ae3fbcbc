/* The daemon's end of a connection. Its only possible target is this process: it is not root, it
 * passes no pidfd but its own, and no input can hold a cgroup's path. */
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "daemon/channel.h"
#include "daemon/control/manager.h"
#include "tests/fuzz/target.h"

#define MAX_MESSAGES 8

static void send_one(Channel *client, Fd socket, FuzzMessage message, const guint8 *given)
{
	g_autofree guint8 *bytes = g_malloc0(message.size_bytes + 1);
	g_auto(Fd) passed = -1;

	for (guint i = 0; i < MIN(message.given_bytes, message.size_bytes); i++)
		bytes[i] = given[i] == '/' ? '_' : given[i];
	if (message.descriptor == FUZZ_OWN_PIDFD)
		passed = pidfd_open(getpid(), 0);
	else if (message.descriptor == FUZZ_FILE_OF_INPUT)
		passed = fuzz_file_create(given, message.given_bytes);
	if (message.kind == FUZZ_UNFRAMED)
		send(socket, bytes, message.size_bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
	else
		channel_send_fds(client, message.kind, bytes, message.size_bytes, &passed,
				 passed >= 0);
}

static void send_all(Channel *client, Fd socket, const guint8 *at, const guint8 *end)
{
	FuzzMessage message;

	for (guint i = 0; i < MAX_MESSAGES && end - at >= (gssize)sizeof(message); i++) {
		memcpy(&message, at, sizeof(message));
		at += sizeof(message);
		message.given_bytes = MIN(message.given_bytes, end - at);
		send_one(client, socket, message, at);
		at += message.given_bytes;
	}
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	/* It lasts, since each new one would measure the machine again. */
	static Manager *manager;
	Fd ends[2];

	if (geteuid() == 0)
		g_error("this target must not run as root");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		g_error("socketpair: %s", g_strerror(errno));
	g_autoptr(Channel) client = channel_create(ends[0], 0);

	manager = manager ?: manager_create();
	manager_accept(manager, ends[1]);
	send_all(client, ends[0], data, data + size_bytes);
	shutdown(ends[0], SHUT_WR);
	while (manager_has_clients(manager))
		g_main_context_iteration(NULL, TRUE);
	return 0;
}
