#include "daemon/control/manager.h"

#include <malloc.h>
#include <math.h>

#include "base/error.h"
#include "daemon/control/bursts.h"
#include "daemon/control/targets.h"
#include "daemon/target/process.h"

#define MAX_REQUEST_BYTES 4096
#define MAX_CLIENTS_PER_USER 1024
#define MAX_SESSIONS_PER_USER 512
#define REQUEST_TIMEOUT_SECONDS 10
/* A worker wakes twice a second, however long its reader takes. */
#define STOPPED_LIMIT_SECONDS 2
#define STALLED_LIMIT_SECONDS 30

typedef struct Client Client;

struct Client {
	Manager *manager;
	Channel *channel;
	struct ucred peer;
	guint timer; /* For its request to come; then for its session's duration, or for a STOP. */
	bool has_asked;

	/* For a worker. The session is NULL once it has ended. */
	char *name;
	Session *session;
	Targets *targets;

	Client *awaited;	  /* For a STOP, the worker that has yet to hang up. */
	guint64 awaited_switches; /* How often that has left its CPU, and for how long it has not.
				   */
	guint idle_seconds;
};

struct Manager {
	Sampler *sampler; /* Made at the first request that needs it. */
	Bursts *bursts;
	GPtrArray *clients;
	GPtrArray *workers; /* The clients whose sessions run. */
};

Manager *manager_create(void)
{
	Manager *manager = g_new0(Manager, 1);

	manager->bursts = bursts_create();
	manager->clients = g_ptr_array_new();
	manager->workers = g_ptr_array_new();
	return manager;
}

static void drop_session(Client *client)
{
	g_clear_handle_id(&client->timer, g_source_remove);
	g_clear_pointer(&client->targets, targets_destroy);
	g_clear_pointer(&client->session, session_destroy);
	g_ptr_array_remove(client->manager->workers, client);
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
			g_clear_handle_id(&other->timer, g_source_remove);
			send_text(other, MESSAGE_STOPPED, client->name);
		}
	}
	drop_session(client);
	channel_destroy(client->channel);
	/* malloc keeps what the busiest moment needed, below whatever is still in use. */
	if (client->name)
		malloc_trim(0);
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
	bursts_destroy(manager->bursts);
	g_ptr_array_unref(manager->workers);
	g_ptr_array_unref(manager->clients);
	g_free(manager);
}

bool manager_has_clients(const Manager *manager)
{
	return manager->clients->len > 0;
}

static void on_drained(void *context)
{
	Manager *manager = context;

	/* First, since a burst must begin while its thread is still where it was sampled. */
	bursts_advance(manager->bursts, sampler_way(manager->sampler)->program);
	for (guint i = manager->workers->len; i-- > 0;) {
		Client *client = manager->workers->pdata[i];
		const char *fault = NULL;

		if (!session_flush(client->session))
			fault = "its worker fell too far behind";
		else if (targets_are_out_of_reach(client->targets))
			fault = "its target gained privileges";
		if (fault) {
			session_end(client->session, false, fault);
			drop_session(client);
		}
	}
	if (bursts_want_haste(manager->bursts))
		sampler_hurry(manager->sampler);
}

/* Everyone on a CPU pays for its rate, so only the daemon's own user may raise it. */
static bool plan(const Client *client, const SamplingWish *wish, Subscriber *planned,
		 GError **error)
{
	SamplingWish usual = { .budget = DEFAULT_BUDGET, .time_choice = wish->time_choice };
	Manager *manager = client->manager;
	Subscriber limit;

	if (!manager->sampler)
		manager->sampler = sampler_create(on_drained, manager);
	if (!sampler_plan(manager->sampler, wish, planned, error) ||
	    !sampler_plan(manager->sampler, &usual, &limit, error))
		return false;
	return client->peer.uid == 0 || client->peer.uid == geteuid() ||
	       planned->sampling.rate_hz <= limit.sampling.rate_hz ||
	       error_set(error,
			 "only root may sample faster than %.0f Hz here; lower --frequency or "
			 "--budget",
			 limit.sampling.rate_hz);
}

static void on_targets_gone(const char *reason, void *client)
{
	finish_session(client, reason);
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

	return message->size_bytes == sizeof(*request) &&
	       (message->fd_count > 0) + !!request->all + !!request->cgroup[0] == 1 &&
	       memchr(request->cgroup, '\0', sizeof(request->cgroup)) && request->name[0] &&
	       memchr(request->name, '\0', sizeof(request->name)) && request->wish.budget > 0 &&
	       request->wish.budget <= 1 &&
	       (request->wish.frequency_hz == 0 || request->wish.frequency_hz >= 1) &&
	       request->duration_seconds >= 0 && request->duration_seconds <= MAX_DURATION_SECONDS;
}

static bool may_start(const Client *client, const Message *message, GError **error)
{
	if (!is_sound(message))
		return error_set(error, "the daemon got a malformed request");

	g_autoptr(GPtrArray) running = find_workers(client, "");

	return running->len < MAX_SESSIONS_PER_USER ||
	       error_set(error, "you have %u sessions running, which is the limit; stop one",
			 running->len);
}

static bool name_is_taken(const Client *client, const char *name)
{
	g_autoptr(GPtrArray) namesakes = find_workers(client, name);

	return namesakes->len > 0;
}

static bool answer_start(Client *client, Message *message, GError **error)
{
	const StartRequest *request = message->data;
	SessionOptions options = { .worker = client->channel, .owner = client->peer };

	if (!may_start(client, message, error))
		return false;
	if (name_is_taken(client, request->name)) {
		client->has_asked = false;
		send_text(client, MESSAGE_NAME_TAKEN, "");
		return true;
	}
	if (!plan(client, &request->wish, &options.plan, error))
		return false;
	options.sampler = client->manager->sampler;
	options.bursts = client->manager->bursts;
	options.burst_budget = request->wish.without_breakpoints ? 0 : request->wish.budget;
	sampler_drain(options.sampler);
	client->session = session_create(&options, error);
	if (client->session)
		client->targets =
			targets_create(&(TargetsOptions){ client->session, client->peer.uid,
							  on_targets_gone, client },
				       message, error);
	if (!client->targets) {
		drop_session(client);
		return false;
	}
	g_ptr_array_add(client->manager->workers, client);
	client->name = g_strdup(request->name);
	if (request->duration_seconds > 0)
		client->timer = g_timeout_add((guint)ceil(request->duration_seconds * 1000),
					      on_duration_over, client);
	channel_send(client->channel, MESSAGE_SAMPLING, &options.plan.sampling, sizeof(Sampling));
	return true;
}

static guint64 count_switches(const char *status)
{
	return g_ascii_strtoull(process_field(status, "voluntary_ctxt_switches"), NULL, 10) +
	       g_ascii_strtoull(process_field(status, "nonvoluntary_ctxt_switches"), NULL, 10);
}

/* NULL while there is hope that the worker finishes unaided. */
static char *explain_wait(Client *client)
{
	const Client *worker = client->awaited;
	g_autofree char *status = process_read(worker->peer.pid, "status");
	char state = g_ascii_toupper(*process_field(status, "State"));
	guint64 switches = count_switches(status);
	bool has_run = !status || state == 'R' || switches != client->awaited_switches;

	client->idle_seconds = has_run ? 1 : client->idle_seconds + 1;
	client->awaited_switches = switches;
	if (state == 'T' && client->idle_seconds >= STOPPED_LIMIT_SECONDS)
		return g_strdup_printf("%s samples no more, but its worker is suspended; "
				       "`kill -CONT %d` lets it finish the profile",
				       worker->name, worker->peer.pid);
	if (client->idle_seconds >= STALLED_LIMIT_SECONDS)
		return g_strdup_printf(
			"%s samples no more, but its worker, process %d, has not run "
			"for %u s; see whether it is frozen or its file system hangs",
			worker->name, worker->peer.pid, client->idle_seconds);
	return NULL;
}

static gboolean on_second_of_waiting(void *context)
{
	Client *client = context;
	g_autofree char *fault = explain_wait(client);

	if (!fault)
		return G_SOURCE_CONTINUE;
	send_text(client, MESSAGE_ERROR, fault);
	client->awaited = NULL;
	client->timer = 0;
	return G_SOURCE_REMOVE;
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
		client->timer = g_timeout_add(1000, on_second_of_waiting, client);
		finish_session(client->awaited, "it was stopped");
	}
	return true;
}

static bool answer_probe(Client *client, GError **error)
{
	Subscriber planned;

	if (!plan(client, &(SamplingWish){ .budget = DEFAULT_BUDGET }, &planned, error))
		return false;
	channel_send(client->channel, MESSAGE_SAMPLING, &planned.sampling, sizeof(Sampling));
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
	} else if (message && (message->kind == MESSAGE_BURST || message->kind == MESSAGE_MEMORY)) {
		if (client->session)
			session_take_burst(client->session, message);
		if (bursts_want_haste(client->manager->bursts))
			sampler_hurry(client->manager->sampler);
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
