/* daemon/daemon.h
 *
 * The daemon owns the perf events and the BPF maps, opens the files that targets map, and passes
 * ordered records to each session's worker. It parses no ELF file and opens no profile.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	bool exit_when_idle;
	bool detach; /* Once it listens, it lets go of the terminal and of standard error. */
} DaemonOptions;

/* Serves until SIGTERM. */
bool daemon_run(DaemonOptions options, GError **error);
