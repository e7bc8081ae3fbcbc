/* daemon/target/spaces.h
 *
 * The code that each process has mapped, as of the last record seen. The kernel tells of no
 * unmapping: a mapping lasts until another covers it.
 */
#pragma once

#include <stdbool.h>

#include "base/address.h"
#include "daemon/protocol.h"

typedef struct Spaces Spaces;

typedef struct {
	ProcessAddr start;
	ProcessAddr end;
	FileOffset offset;
	guint file;
	guint compiled;	     /* As in a MapRecord. */
	guint64 replaced_ns; /* When it covered other code; 0 if there was none. */
} Mapping;

Spaces *spaces_create(void);
Spaces *spaces_copy(const Spaces *spaces);
void spaces_destroy(Spaces *spaces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spaces, spaces_destroy)

/* Follows a map, a fork, an exec or an exit, and ignores other records. */
void spaces_take(Spaces *spaces, const Record *record);

/* A process's Mappings, in order and not overlapping. The array never changes: a reference to it
 * keeps the process as it is now. */
GArray *spaces_get(const Spaces *spaces, guint pid);

/* The ids of the files that some process has mapped, as the keys of a table. */
GHashTable *spaces_list_files(const Spaces *spaces);

/* NULL if nothing was seen mapped there. */
const Mapping *space_find(const GArray *space, ProcessAddr address);

static inline FileOffset mapping_offset(const Mapping *mapping, ProcessAddr address)
{
	return (FileOffset){ mapping->offset.value + (address.value - mapping->start.value) };
}
