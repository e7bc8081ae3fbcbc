#include "daemon/control/manager.h"

#include <glib-unix.h>
#include <math.h>
#include <poll.h>

#include "base/error.h"
#include "daemon/control/session.h"
#include "daemon/target/process.h"

#define MAX_REQUEST_BYTES 4096
#define MAX_CLIENTS_PER_USER 1024
#define REQUEST_TIMEOUT_SECONDS 10

typedef struct Client Client;

struct Client {
	Manager *manager;
	Channel *channel;
	struct ucred peer;
	guint timer; /* For its request to come; then for its session's duration. */
	bool has_asked;

	/* For a worker. The session is NULL once it has ended. */
	char *name;
	Session *session;
	Sampling sampling;
	GArray *targets;
	guint live_targets;

	Client *awaited; /* For a STOP, the worker that has yet to hang up. */
};

typedef struct {
	Fd pidfd;
	guint watch;
} Target;

struct Manager {
	Sampler *sampler; /* Made at the first request, whose client then hears why it failed. */
	GPtrArray *clients;
	GPtrArray *workers; /* The clients whose sessions run. */
};

Manager *manager_create(void)
{
	Manager *manager = g_new0(Manager, 1);

	manager->clients = g_ptr_array_new();
	manager->workers = g_ptr_array_new();
	return manager;
}

static bool update_rates(Manager *manager, GError **error)
{
	double rates_hz[SOURCE_COUNT] = { 0 };

	for (guint i = 0; i < manager->workers->len; i++) {
		const Sampling *own = &((Client *)manager->workers->pdata[i])->sampling;

		rates_hz[own->source] = MAX(rates_hz[own->source], own->rate_hz);
	}
	return sampler_set_rates(manager->sampler, rates_hz, error);
}

static void drop_session(Client *client)
{
	g_clear_handle_id(&client->timer, g_source_remove);
	g_clear_pointer(&client->targets, g_array_unref);
	g_clear_pointer(&client->session, session_destroy);
	if (g_ptr_array_remove(client->manager->workers, client))
		update_rates(client->manager, NULL);
}

static void finish_session(Client *client, const char *reason)
{
	if (client->session)
		sampler_drain(client->manager->sampler);
	/* The drain may have ended it. */
	if (client->session)
		session_end(client->session, true, reason);
	drop_session(client);
}

static void send_text(Client *client, MessageKind kind, const char *text)
{
	channel_send(client->channel, kind, text, strlen(text));
}

static void client_destroy(Client *client)
{
	GPtrArray *clients = client->manager->clients;

	g_ptr_array_remove(clients, client);
	for (guint i = 0; i < clients->len; i++) {
		Client *other = clients->pdata[i];

		if (other->awaited == client) {
			other->awaited = NULL;
			send_text(other, MESSAGE_STOPPED, client->name);
		}
	}
	drop_session(client);
	channel_destroy(client->channel);
	g_free(client->name);
	g_free(client);
}

void manager_end_sessions(Manager *manager, const char *reason)
{
	while (manager->workers->len > 0)
		finish_session(manager->workers->pdata[0], reason);
}

void manager_destroy(Manager *manager)
{
	while (manager->clients->len > 0)
		client_destroy(manager->clients->pdata[0]);
	g_clear_pointer(&manager->sampler, sampler_destroy);
	g_ptr_array_unref(manager->workers);
	g_ptr_array_unref(manager->clients);
	g_free(manager);
}

bool manager_has_clients(const Manager *manager)
{
	return manager->clients->len > 0;
}

static void on_record(Record *record, void *context)
{
	Manager *manager = context;
	Program *program = sampler_program(manager->sampler);
	Interest most = WANTS_NOTHING;

	for (guint i = 0; i < manager->workers->len; i++) {
		Interest own =
			session_take(((Client *)manager->workers->pdata[i])->session, record);

		most = MAX(most, own);
	}
	/* A process whose sessions have ended is let go when it is next heard of. */
	if (most == WANTS_NOTHING && record->kind < RECORD_FIRST_OF_DAEMON)
		program_unfollow(program, record->pid, false);
	else if (most == WANTS_SAMPLES && record->kind == RECORD_SAMPLE &&
		 ((const SampleRecord *)record)->stack_end != STACK_NOT_TAKEN)
		program_stop_stacks(program, record->pid);
}

static void on_drained(void *context)
{
	Manager *manager = context;

	for (guint i = manager->workers->len; i-- > 0;) {
		Client *client = manager->workers->pdata[i];
		const char *fault = session_flush(client->session);

		if (fault) {
			session_end(client->session, false, fault);
			drop_session(client);
		}
	}
}

static bool plan(Manager *manager, const SamplingWish *wish, Sampling *sampling, GError **error)
{
	if (!manager->sampler)
		manager->sampler =
			sampler_create((SamplerListener){ on_record, on_drained, manager }, error);
	return manager->sampler && sampler_plan(manager->sampler, wish, sampling, error);
}

/* Everyone on a CPU pays for its rate, so only the daemon's own user may raise it. */
static bool plan_for_client(Client *client, const SamplingWish *wish, GError **error)
{
	SamplingWish usual = { .budget = DEFAULT_BUDGET, .time_choice = wish->time_choice };
	Sampling limit;

	if (!plan(client->manager, wish, &client->sampling, error) ||
	    !plan(client->manager, &usual, &limit, error))
		return false;
	return client->peer.uid == 0 || client->peer.uid == geteuid() ||
	       client->sampling.rate_hz <= limit.rate_hz ||
	       error_set(error,
			 "only root may sample faster than %.0f Hz here; lower --frequency or "
			 "--budget",
			 limit.rate_hz);
}

static gboolean on_target_exit(int pidfd, G_GNUC_UNUSED GIOCondition condition, void *context)
{
	Client *client = context;

	for (guint i = 0; i < client->targets->len; i++)
		if (g_array_index(client->targets, Target, i).pidfd == pidfd)
			g_array_index(client->targets, Target, i).watch = 0;
	if (--client->live_targets == 0)
		finish_session(client, "its target exited");
	return G_SOURCE_REMOVE;
}

static void target_deinit(void *pointer)
{
	Target *target = pointer;

	g_clear_handle_id(&target->watch, g_source_remove);
	fd_clear(&target->pidfd);
}

static bool attach_target(Client *client, Fd *pidfd, bool from_exec, GError **error)
{
	guint pid = process_from_pidfd(*pidfd);

	if (pid == 0)
		return error_set(error, "the target has ended, or is outside the daemon's pid "
					"namespace");
	if (!session_attach(client->session, pid, from_exec, error))
		return false;
	/* While the pidfd's process lives its id is its own, so it is the one that was checked. */
	if (process_from_pidfd(*pidfd) != pid)
		return error_set(error, "process %u has ended", pid);

	Target target = { *pidfd, g_unix_fd_add(*pidfd, G_IO_IN, on_target_exit, client) };
	*pidfd = -1;
	g_array_append_val(client->targets, target);
	client->live_targets++;
	return true;
}

static gboolean on_duration_over(void *context)
{
	Client *client = context;

	client->timer = 0;
	finish_session(client, "its duration was over");
	return G_SOURCE_REMOVE;
}

/* With an empty name, each of the user's. */
static GPtrArray *find_workers(const Client *asker, const char *name)
{
	GPtrArray *clients = asker->manager->clients;
	GPtrArray *found = g_ptr_array_new();

	for (guint i = 0; i < clients->len; i++) {
		Client *other = clients->pdata[i];

		if (other->name && other->peer.uid == asker->peer.uid &&
		    (*name ? g_str_equal(other->name, name) : other->session != NULL))
			g_ptr_array_add(found, other);
	}
	return found;
}

static bool is_sound(const Message *message)
{
	const StartRequest *request = message->data;

	return message->size_bytes == sizeof(*request) && message->fd_count > 0 &&
	       request->name[0] && memchr(request->name, '\0', sizeof(request->name)) &&
	       request->wish.budget > 0 && request->wish.budget <= 1 &&
	       (request->wish.frequency_hz == 0 || request->wish.frequency_hz >= 1) &&
	       request->duration_seconds >= 0 && request->duration_seconds <= MAX_DURATION_SECONDS;
}

static bool open_session(Client *client, Message *message, GError **error)
{
	const StartRequest *request = message->data;
	Manager *manager = client->manager;

	sampler_drain(manager->sampler);
	client->session = session_create(&(SessionOptions){ manager->sampler, client->channel,
							    client->peer, client->sampling,
							    !request->wish.without_stacks });
	client->targets = g_array_new(FALSE, FALSE, sizeof(Target));
	g_array_set_clear_func(client->targets, target_deinit);
	g_ptr_array_add(manager->workers, client);
	if (!update_rates(manager, error))
		return false;
	for (guint i = 0; i < message->fd_count; i++)
		if (!attach_target(client, &message->fds[i], request->from_exec, error))
			return false;
	if (!request->from_exec)
		session_attach_descendants(client->session);
	return true;
}

static bool answer_start(Client *client, Message *message, GError **error)
{
	const StartRequest *request = message->data;

	if (!is_sound(message))
		return error_set(error, "the daemon got a malformed request");

	g_autoptr(GPtrArray) namesakes = find_workers(client, request->name);
	if (namesakes->len > 0)
		return error_set(error, "a session named '%s' is running; choose another --name",
				 request->name);
	if (!plan_for_client(client, &request->wish, error) ||
	    !open_session(client, message, error)) {
		drop_session(client);
		return false;
	}
	client->name = g_strdup(request->name);
	if (request->duration_seconds > 0)
		client->timer = g_timeout_add((guint)ceil(request->duration_seconds * 1000),
					      on_duration_over, client);
	channel_send(client->channel, MESSAGE_SAMPLING, &client->sampling, sizeof(Sampling));
	return true;
}

static bool answer_stop(Client *client, const char *name, GError **error)
{
	g_autoptr(GPtrArray) found = find_workers(client, name);

	if (found->len > 1)
		return error_set(error,
				 "%u sessions are running; name one, as in `perfd stop %s`, or see "
				 "`perfd list`",
				 found->len, ((Client *)found->pdata[found->len - 1])->name);
	if (found->len == 0) {
		send_text(client, MESSAGE_STOPPED, "");
	} else {
		client->awaited = found->pdata[0];
		finish_session(client->awaited, "it was stopped");
	}
	return true;
}

static bool answer_probe(Client *client, GError **error)
{
	if (!plan_for_client(client, &(SamplingWish){ .budget = DEFAULT_BUDGET }, error))
		return false;
	channel_send(client->channel, MESSAGE_SAMPLING, &client->sampling, sizeof(Sampling));
	return true;
}

static bool answer(Client *client, Message *message, GError **error)
{
	switch (message->kind) {
	case MESSAGE_PROBE:
		return answer_probe(client, error);
	case MESSAGE_START:
		return answer_start(client, message, error);
	case MESSAGE_STOP:
		return answer_stop(client, message->data, error);
	default:
		return error_set(error, "the daemon got a request of unknown kind %u",
				 message->kind);
	}
}

static void on_message(Message *message, G_GNUC_UNUSED const GError *failure, void *context)
{
	Client *client = context;
	g_autoptr(GError) error = NULL;

	if (message && !client->has_asked) {
		client->has_asked = true;
		g_clear_handle_id(&client->timer, g_source_remove);
		if (!answer(client, message, &error))
			send_text(client, MESSAGE_ERROR, error->message);
	} else if (message && message->kind == MESSAGE_TABLE) {
		if (client->session)
			session_take_table(client->session, message);
	} else if (message && message->kind == MESSAGE_FINISH) {
		finish_session(client, "it was stopped");
	} else {
		client_destroy(client);
	}
}

static gboolean on_silence(void *context)
{
	Client *client = context;

	client->timer = 0;
	client_destroy(client);
	return G_SOURCE_REMOVE;
}

static guint count_clients_of(const Manager *manager, uid_t uid)
{
	guint count = 0;

	for (guint i = 0; i < manager->clients->len; i++)
		count += ((const Client *)manager->clients->pdata[i])->peer.uid == uid;
	return count;
}

void manager_accept(Manager *manager, Fd socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    count_clients_of(manager, peer.uid) >= MAX_CLIENTS_PER_USER) {
		close(socket);
		return;
	}

	Client *client = g_new0(Client, 1);
	client->manager = manager;
	client->peer = peer;
	client->channel = channel_create(socket, MAX_REQUEST_BYTES);
	client->timer = g_timeout_add_seconds(REQUEST_TIMEOUT_SECONDS, on_silence, client);
	g_ptr_array_add(manager->clients, client);
	channel_watch(client->channel, on_message, client);
	send_text(client, MESSAGE_HELLO, "");
}
