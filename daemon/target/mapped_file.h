/* daemon/target/mapped_file.h
 *
 * Opens the very file that a process mapped, never another that has taken its name.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"
#include "daemon/events/timeline.h"

/* Through the mapping itself, which finds deleted files too. It must still exist, and we need
 * CAP_CHECKPOINT_RESTORE for any but the program's own file. */
Fd mapped_file_open_live(const MmapRecord *mapping);

typedef struct {
	Fd root;
	const char *path;
	FileKey key;
	guint64 mapped_ns;
	/* Overlay and btrfs mounts give stat another device than they give mappings. Only a caller
	 * with no more rights than the process may overlook that: an inode number is easy to match.
	 */
	bool any_device;
} MappedName;

Fd mapped_file_open_named(const MappedName *name);
