#include "daemon/worker/reader_link.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define ANSWER_LIMIT_SECONDS 60
#define DEATH_LIMIT_MS 2000

typedef struct {
	Question question; /* Its offsets are in the bytes. */
	GVariant *bytes;
} Queued;

struct ReaderLink {
	pid_t pid; /* 0 while there is no reader. */
	Channel *channel;
	GQueue queue;
	Queued *asked;
	guint deadline;
};

ReaderLink *reader_link_create(void)
{
	return g_new0(ReaderLink, 1);
}

static void queued_destroy(void *pointer)
{
	g_variant_unref(((Queued *)pointer)->bytes);
	g_free(pointer);
}

/* It holds nothing that needs saving. */
static void end_reader(ReaderLink *link)
{
	g_clear_pointer(&link->channel, channel_destroy);
	if (link->pid > 0) {
		g_auto(Fd) pidfd = pidfd_open(link->pid, 0);

		/* One that waits for a FUSE server's answer cannot die until it comes. */
		kill(link->pid, SIGKILL);
		poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, DEATH_LIMIT_MS);
		waitpid(link->pid, NULL, WNOHANG);
	}
	link->pid = 0;
}

void reader_link_destroy(ReaderLink *link)
{
	g_clear_handle_id(&link->deadline, g_source_remove);
	end_reader(link);
	g_clear_pointer(&link->asked, queued_destroy);
	g_queue_clear_full(&link->queue, queued_destroy);
	g_free(link);
}

static void ask_next(ReaderLink *link);

static void deliver(ReaderLink *link, const Message *answer, const char *fault)
{
	Queued *asked = link->asked;

	g_clear_handle_id(&link->deadline, g_source_remove);
	asked->question.handler(answer, fault, asked->question.context);
	g_clear_pointer(&link->asked, queued_destroy);
	ask_next(link);
}

static void on_message(Message *message, G_GNUC_UNUSED const GError *error, void *context)
{
	ReaderLink *link = context;

	if (!message || !link->asked)
		end_reader(link);
	if (link->asked)
		deliver(link, message, "the reader crashed on it");
}

static gboolean on_deadline(void *context)
{
	ReaderLink *link = context;
	const char *fault =
		link->pid ? "the reader took over " G_STRINGIFY(ANSWER_LIMIT_SECONDS) " s on it"
			  : "no reader could be started";

	link->deadline = 0;
	end_reader(link);
	deliver(link, NULL, fault);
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

static void ask_next(ReaderLink *link)
{
	if (link->asked || !(link->asked = g_queue_pop_head(&link->queue)))
		return;

	const HeldFile *file = link->asked->question.file;
	GVariant *bytes = link->asked->bytes;
	bool ready = link->pid > 0 || start_reader(link);

	if (ready)
		channel_send_fds(link->channel, link->asked->question.kind,
				 g_variant_get_data(bytes), g_variant_get_size(bytes),
				 (Fd[]){ file->root, file->file },
				 file->file >= 0 ? 2 : file->root >= 0);
	link->deadline = g_timeout_add(ready ? ANSWER_LIMIT_SECONDS * 1000 : 0, on_deadline, link);
}

void reader_link_ask(ReaderLink *link, const Question *question)
{
	const HeldFile *file = question->file;
	bool is_urgent = question->kind == QUESTION_UNWINDING || held_file_is_compiled(file);
	Queued *queued = g_new(Queued, 1);

	queued->question = *question;
	queued->bytes = g_variant_ref_sink(g_variant_new(
		"(uuutt^ay@at)", file->id, file->kind, file->uid, file->size_bytes,
		file->modified_ns, file->path,
		g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, question->offsets,
					  question->offset_count, sizeof(FileOffset))));
	g_queue_push_nth(&link->queue, queued, is_urgent ? 0 : -1);
	ask_next(link);
}

bool reader_link_is_busy(const ReaderLink *link)
{
	return link->asked != NULL;
}

static bool may_need(const Queued *queued, guint file_id)
{
	return queued->question.kind == QUESTION_UNWINDING || queued->question.file->id == file_id;
}

bool reader_link_may_need(const ReaderLink *link, guint file_id)
{
	for (const GList *node = link->queue.head; node; node = node->next)
		if (may_need(node->data, file_id))
			return true;
	return link->asked && may_need(link->asked, file_id);
}

void reader_link_forget(ReaderLink *link, guint file_id)
{
	if (link->channel)
		channel_send(link->channel, QUESTION_FORGET, &file_id, sizeof(file_id));
}
