/* daemon/target/anonymous.h
 *
 * Code that is in no file: what a compiler made at run time, or a program's text that was copied
 * to huge pages.
 */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "daemon/events/timeline.h"

/* Shared and huge memory has an inode, and so has a memfd that holds bare code. */
bool anonymous_is(const MmapRecord *mapping);

/* What is needed to find a process's perf map, and to trust it. */
typedef struct {
	guint own_pid; /* As its pid namespace numbers it. */
	uid_t uid;
	guint64 started_ns; /* By the wall clock; never later than the truth. */
} Compiler;

/* False if the process has ended. */
bool anonymous_find_compiler(guint pid, Compiler *compiler);

/* Its memory to read, until its next exec; -1 unless the kernel would grant the caller as much. */
Fd anonymous_open_memory(guint pid, const struct ucred *caller);

/* If the mapping is a copy of part of a file that is mapped beside it, returns that other mapping
 * for the caller to free, and where in the file the copy starts. */
MmapRecord *anonymous_find_original(const MmapRecord *mapping, guint64 *file_offset);
