/* daemon/control/session.h
 *
 * The daemon's side of one session: which processes belong to it, and which of the machine's
 * records its worker may therefore see.
 */
#pragma once

#include <sys/socket.h>

#include "daemon/channel.h"
#include "daemon/events/sampler.h"

typedef struct Session Session;

typedef struct {
	Sampler *sampler;
	Channel *worker;
	struct ucred owner;
	Sampling sampling;
	bool with_stacks;
} SessionOptions;

Session *session_create(const SessionOptions *options);
void session_destroy(Session *session);

/* Takes in a process, if the owner may profile it.
 * With `from_exec` it counts only from its next exec. */
bool session_attach(Session *session, guint pid, bool from_exec, GError **error);
void session_attach_descendants(Session *session);

typedef enum {
	WANTS_NOTHING,
	WANTS_SAMPLES,
	WANTS_STACKS
} Interest;

/* Returns what the session wants of the record's process. */
Interest session_take(Session *session, Record *record);
void session_take_table(Session *session, const Message *message);

/* After each run of records. Returns why the session cannot go on, or NULL. */
const char *session_flush(Session *session);

void session_end(Session *session, bool complete, const char *reason);
