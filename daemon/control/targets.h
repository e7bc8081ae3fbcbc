/* daemon/control/targets.h
 *
 * What a session was asked to profile: some processes, a cgroup, or everything. It attaches the
 * session to them, and tells when they are gone.
 */
#pragma once

#include "daemon/control/session.h"

typedef struct Targets Targets;

typedef struct {
	Session *session; /* Borrowed. */
	uid_t owner;
	void (*on_gone)(const char *reason, void *context); /* It may destroy the targets. */
	void *context;
} TargetsOptions;

/* From a sound MESSAGE_START, whose descriptors it takes. */
Targets *targets_create(const TargetsOptions *options, Message *start, GError **error);
void targets_destroy(Targets *targets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Targets, targets_destroy)

/* Whether the processes that were named live on, but have all left the session. */
bool targets_are_out_of_reach(const Targets *targets);
