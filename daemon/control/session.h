/* daemon/control/session.h
 *
 * The daemon's side of one session: which processes belong to it, and which of the machine's
 * records its worker may therefore see.
 */
#pragma once

#include <sys/socket.h>

#include "daemon/channel.h"
#include "daemon/events/sampler.h"

typedef struct Bursts Bursts;
typedef struct Session Session;

typedef struct {
	Sampler *sampler;
	Channel *worker;
	struct ucred owner;
	Subscriber plan; /* From sampler_plan. */
	Bursts *bursts;
	double burst_budget; /* The budget that they share with samples; 0 for no bursts. */
} SessionOptions;

/* It takes the sampler's records from now on. */
Session *session_create(const SessionOptions *options, GError **error);
void session_destroy(Session *session);

/* Takes in a process, if the owner may profile it. With `from_exec` it counts only from its next
 * exec. */
bool session_attach(Session *session, guint pid, bool from_exec, GError **error);
void session_attach_descendants(Session *session);

/* Makes the session's processes those of this list (guint) that the owner may profile. */
void session_match(Session *session, const GArray *pids);

const SessionOptions *session_options(const Session *session);
/* Whether it is one of the session's, and ran as of the last record. */
bool session_has_process(const Session *session, guint pid);

void session_take_table(Session *session, const Message *message);
void session_take_burst(Session *session, const Message *message);

/* After each run of records. False if the worker is too far behind to go on. */
bool session_flush(Session *session);
bool session_is_empty(const Session *session);

void session_end(Session *session, bool complete, const char *reason);
