/* daemon/control/socket.h
 *
 * Where a daemon's socket is, and its two ends. It is the file `socket` in a folder: PERFD_DIR if
 * that is set, /run/perfd for root, and a private folder for anyone else, or for each of their
 * Slurm steps.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"

#define SYSTEM_SOCKET_FOLDER "/run/perfd"

/* The folder of the daemon that this user would start. */
char *socket_own_folder(void);

/* -1 with errno set if nothing listens there, or if a third user does. */
Fd socket_connect(const char *folder);

typedef struct {
	Fd socket;
	Fd lock; /* -1, with no path, if systemd made the socket. */
	char *path;
	Fd file; /* What was at the path once the socket was bound. */
} Listener;

/* Takes the socket that systemd passed, or makes one in socket_own_folder. */
bool listener_init(Listener *listener, GError **error);
void listener_deinit(Listener *listener);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listener, listener_deinit)

/* False once our socket has been deleted, or replaced, as by systemd's. */
bool listener_is_reachable(const Listener *listener);
