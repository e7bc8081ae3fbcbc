/* daemon/worker/spaces.h
 *
 * The code that each process has mapped, as of the last record seen. The kernel tells of no
 * unmapping: a mapping lasts until another covers it.
 */
#pragma once

#include <stdbool.h>

#include "base/address.h"
#include "daemon/protocol.h"

typedef struct Spaces Spaces;

Spaces *spaces_create(void);
void spaces_destroy(Spaces *spaces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spaces, spaces_destroy)

void spaces_map(Spaces *spaces, const MapRecord *map);
void spaces_fork(Spaces *spaces, guint parent_pid, guint pid);
/* At an exec or an exit. */
void spaces_clear(Spaces *spaces, guint pid);

/* False if nothing was seen mapped there. */
bool spaces_find(const Spaces *spaces, guint pid, ProcessAddr address, guint *file,
		 FileOffset *offset);
