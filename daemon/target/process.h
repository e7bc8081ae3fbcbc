/* daemon/target/process.h
 *
 * What /proc tells of a running process. Nothing here stops or alters it.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"
#include "daemon/events/timeline.h"

/* The process that a pidfd holds, as our namespace numbers it; 0 if it has ended or is outside. */
guint process_from_pidfd(Fd pidfd);

/* The tids (guint) of those of its threads that have not ended. */
GArray *process_list_threads(guint pid);

/* A thread that has not ended, or 0. Once the main thread has, /proc/PID shows no memory, but
 * /proc/TID still does. */
guint process_live_thread(guint pid);

/* False once it has begun to exit, which can take a large process many seconds. */
bool process_has_memory(guint pid);

/* Whether a thread waits in the kernel, as for a file server. It may hold the lock on the mappings,
 * and then whoever reads them waits too. */
bool process_may_be_stuck(guint pid);

/* The text of /proc/ID/NAME, or NULL. */
char *process_read(guint id, const char *name);
/* What follows "KEY:" in such a text, or "". */
const char *process_field(const char *text, const char *key);

/* The environment that it was started with, and whether that has this "NAME=value". */
GStrv process_read_environment(guint pid);
bool process_has_variable(guint pid, const char *variable);

/* Hands on an MmapRecord for each piece of code that is mapped now. */
void process_list_code(guint pid, RecordHandler *handler, void *context);
/* The same for data too. False if it runs, and they cannot be read. */
bool process_list_mappings(guint pid, RecordHandler *handler, void *context);

typedef struct {
	guint pid;
	guint parent_pid;
} Parentage;

/* Of every process on the machine. */
GArray *process_list_parents(void);

/* Its root folder, or -1. */
Fd process_open_root(guint pid);
