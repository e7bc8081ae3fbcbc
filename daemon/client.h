/* daemon/client.h
 *
 * The way to the daemon: the system's if it lets us in, else one of our own, started on demand.
 */
#pragma once

#include "daemon/channel.h"
#include "daemon/protocol.h"

/* A channel on which the daemon has said hello. */
Channel *client_connect(GError **error);

/* Waits for a message, and turns a MESSAGE_ERROR into an error. */
Message *client_receive(Channel *daemon, GError **error);

/* How a session would be sampled by default. */
bool client_probe(Sampling *sampling, GError **error);

/* Ends a session, or for NULL the only one that runs, and waits for its profile. Returns its name,
 * which is empty if there was none. */
char *client_stop(const char *name, GError **error);

/* The socket's folder if a daemon listens there now, else NULL. */
char *client_find_daemon(void);
