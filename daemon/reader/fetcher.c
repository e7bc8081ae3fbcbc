#include "daemon/reader/fetcher.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "daemon/channel.h"
#include "daemon/reader/messages.h"
#include "daemon/self.h"
#include "symbolize/debuginfod.h"

#define IMAGE_LIMIT_US (20 * G_TIME_SPAN_SECOND)
#define TOTAL_LIMIT_US (40 * G_TIME_SPAN_SECOND)

/* The answer is a descriptor, or a negative errno. */
typedef struct {
	gint64 deadline_us;
	char build_id[129];
} Request;

struct Fetcher {
	Channel *child;
	gint64 left_us;
};

static bool is_sound(const Message *message)
{
	const Request *request = message->data;

	return message->size_bytes == sizeof(*request) &&
	       !request->build_id[sizeof(request->build_id) - 1] &&
	       !request->build_id[strspn(request->build_id, "0123456789abcdef")];
}

static G_NORETURN void serve(Fd socket)
{
	Channel *reader = channel_create(socket, sizeof(Request));

	close(READER_FD);
	self_prepare("perfd-fetcher");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!self_drop_capabilities(NULL, NULL, NULL))
		_exit(EXIT_FAILURE);
	for (const Message *message;
	     (message = channel_receive(reader, NULL)) && is_sound(message);) {
		const Request *request = message->data;
		g_auto(Fd) file =
			debuginfod_download(NULL, request->build_id, request->deadline_us);

		channel_send_fds(reader, 0, &file, sizeof(file), &file, file >= 0);
	}
	_exit(EXIT_SUCCESS);
}

Fetcher *fetcher_create(void)
{
	Fd ends[2];

	if (!debuginfod_is_wanted() ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return NULL;
	if (fork() == 0) {
		close(ends[0]);
		serve(ends[1]);
	}
	close(ends[1]);
	Fetcher fetcher = { channel_create(ends[0], sizeof(int)), TOTAL_LIMIT_US };

	return g_memdup2(&fetcher, sizeof(fetcher));
}

static int ask_child(void *context, const char *build_id, gint64 deadline_us)
{
	Fetcher *fetcher = context;
	Request request = { 0 };

	if (fetcher->left_us <= 0)
		return -ETIMEDOUT;
	request.deadline_us = deadline_us;
	g_strlcpy(request.build_id, build_id, sizeof(request.build_id));
	channel_send(fetcher->child, 0, &request, sizeof(request));

	Message *answer = channel_receive(fetcher->child, NULL);
	if (!answer || answer->size_bytes != sizeof(int))
		return -EPIPE;
	if (answer->fd_count > 0)
		return g_steal_fd(&answer->fds[0]);
	/* A server that is silent once would hold up every other image too. */
	if (*(const int *)answer->data == -ETIMEDOUT)
		fetcher->left_us = 0;
	return MIN(*(const int *)answer->data, -1);
}

bool fetcher_complete(Fetcher *fetcher, Image *image, GError **error)
{
	gint64 start_us = g_get_monotonic_time();
	DebugFetch fetch = { start_us + MIN(fetcher->left_us, IMAGE_LIMIT_US), ask_child, fetcher };
	bool is_complete = image_fetch_debug_files_through(image, &fetch, error);

	fetcher->left_us -= g_get_monotonic_time() - start_us;
	return is_complete;
}
