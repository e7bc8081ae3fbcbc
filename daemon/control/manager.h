/* daemon/control/manager.h
 *
 * All of the daemon's state: its clients, their sessions, and the sampler that they share.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"

typedef struct Manager Manager;

Manager *manager_create(void);
/* Ends the sessions that run. */
void manager_destroy(Manager *manager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manager, manager_destroy)

/* Takes a new connection. */
void manager_accept(Manager *manager, Fd socket);

/* Asks each session to end. Its client stays until the profile is complete. */
void manager_end_sessions(Manager *manager, const char *reason);

bool manager_has_clients(const Manager *manager);
