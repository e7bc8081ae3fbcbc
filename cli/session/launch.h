/* cli/session/launch.h
 *
 * A command that `record` runs. Its process waits until the session has attached to it, so that
 * sampling covers it from its first instruction.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"

typedef struct {
	pid_t pid; /* 0 once it has been waited for. */
	Fd link;
	const char *program;
} Launch;

bool launch_init(Launch *launch, char **argv, GError **error);
/* A command that was never released exits without running. */
void launch_deinit(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_deinit)

/* Lets it run. False if the program cannot be run. */
bool launch_release(Launch *launch, GError **error);

/* Its exit status, or 128 plus the signal that ended it, as a shell gives them. */
int launch_wait(Launch *launch);
