/* daemon/target/mapped_file.h
 *
 * Finds the very file that a process mapped, never another that has taken its name. What is found
 * is an O_PATH handle: to get, pass on and close one asks nothing of a file server, which may never
 * answer. Only opening it does.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "daemon/events/timeline.h"

/* Through the mapping itself, which finds deleted files too. It must still exist, and we need
 * CAP_CHECKPOINT_RESTORE for any but the program's own file. */
Fd mapped_file_find_live(const MmapRecord *mapping);

typedef struct {
	Fd root;
	const char *path;
	FileKey key;
	guint64 mapped_ns;
	/* Overlay and btrfs mounts give stat another device than they give mappings. Only a caller
	 * with no more rights than the process may overlook that: an inode number is easy to match.
	 */
	bool any_device;
	bool may_wait; /* Otherwise it is found only if the kernel remembers the whole path. */
} MappedName;

Fd mapped_file_find_named(const MappedName *name);

/* As fstat, from what the kernel remembers. */
bool mapped_file_stat(Fd handle, struct stat *status);

/* Whether it is on a kind of file system that has no server to wait for. */
bool mapped_file_is_local(const MmapRecord *mapping);

/* For reading. A descriptor that is open already is copied, which needs no rights. */
Fd mapped_file_open(Fd handle);
