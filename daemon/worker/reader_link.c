#include "daemon/worker/reader_link.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/channel.h"
#include "daemon/reader/messages.h"

#define ANSWER_LIMIT_SECONDS 60

struct ReaderLink {
	AnswerHandler *handler;
	void *context;
	pid_t pid; /* 0 while there is no reader. */
	Channel *channel;
	guint deadline; /* While a question is open. */
};

ReaderLink *reader_link_create(AnswerHandler *handler, void *context)
{
	return g_memdup2(&(ReaderLink){ .handler = handler, .context = context },
			 sizeof(ReaderLink));
}

/* It holds nothing that needs saving. */
static void end_reader(ReaderLink *link)
{
	g_clear_pointer(&link->channel, channel_destroy);
	if (link->pid > 0) {
		kill(link->pid, SIGKILL);
		waitpid(link->pid, NULL, 0);
	}
	link->pid = 0;
}

void reader_link_destroy(ReaderLink *link)
{
	g_clear_handle_id(&link->deadline, g_source_remove);
	end_reader(link);
	g_free(link);
}

static void on_message(Message *message, G_GNUC_UNUSED const GError *error, void *context)
{
	ReaderLink *link = context;
	bool asked = link->deadline != 0;

	g_clear_handle_id(&link->deadline, g_source_remove);
	if (message && asked) {
		g_autoptr(GVariant) answer = g_variant_ref_sink(
			g_variant_new_from_data(G_VARIANT_TYPE(ANSWER_TYPE), message->data,
						message->size_bytes, FALSE, NULL, NULL));

		link->handler(answer, NULL, link->context);
		return;
	}
	end_reader(link);
	if (asked)
		link->handler(NULL, "the reader crashed on it", link->context);
}

static gboolean on_deadline(void *context)
{
	ReaderLink *link = context;
	const char *fault =
		link->pid ? "the reader took over " G_STRINGIFY(ANSWER_LIMIT_SECONDS) " s on it"
			  : "no reader could be started";

	link->deadline = 0;
	end_reader(link);
	link->handler(NULL, fault, link->context);
	return G_SOURCE_REMOVE;
}

/* It inherits our blocked signals, so Ctrl-C leaves it to finish its work. */
static bool start_reader(ReaderLink *link)
{
	char *argv[] = { "perfd", "reader", NULL };
	posix_spawn_file_actions_t actions;
	Fd ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], READER_FD);
	posix_spawn_file_actions_addclosefrom_np(&actions, READER_FD + 1);
	for (Fd standard = 0; standard <= STDERR_FILENO; standard++)
		posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);

	bool started =
		posix_spawn(&link->pid, "/proc/self/exe", &actions, NULL, argv, environ) == 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	link->channel = channel_create(ends[0], READER_MAX_MESSAGE_BYTES);
	channel_watch(link->channel, on_message, link);
	if (!started) {
		link->pid = 0;
		end_reader(link);
	}
	return started;
}

void reader_link_ask(ReaderLink *link, GVariant *question, const Fd *fds, guint fd_count)
{
	bool ready = link->pid > 0 || start_reader(link);

	if (ready)
		channel_send_fds(link->channel, READER_QUESTION, g_variant_get_data(question),
				 g_variant_get_size(question), fds, fd_count);
	link->deadline = g_timeout_add(ready ? ANSWER_LIMIT_SECONDS * 1000 : 0, on_deadline, link);
}
