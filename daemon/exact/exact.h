/* daemon/exact/exact.h
 *
 * Runs a command under callgrind, and writes its exact counts as a profile. Nothing is timed, and
 * no daemon is needed.
 */
#pragma once

#include "daemon/worker/worker.h"

/* Of the options it takes the name and the output. Returns the profile's path, or NULL. */
char *exact_record(char **command, const WorkerOptions *options, int *exit_status, GError **error);
