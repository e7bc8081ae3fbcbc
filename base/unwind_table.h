/* base/unwind_table.h
 *
 * Building, joining and searching arrays of UnwindRow.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"
#include "base/unwind_row.h"

typedef struct {
	const UnwindRow *rows;
	gsize count;
} UnwindTable;

GArray *unwind_rows_create(void);
UnwindTable unwind_rows_table(const GArray *rows);

/* Adds a row that is not before the last. It replaces one at the same offset, and is left out if
 * it changes nothing. */
void unwind_rows_add(GArray *rows, UnwindRow row);

/* The encoding of a register that is saved this far below its base. */
guint8 unwind_saved_at(gint64 bytes_below);

/* An UNWIND_UNREAD row before the first. */
UnwindRow unwind_table_find(UnwindTable table, FileOffset offset);

/* `known`, with its unread parts filled from `more`. */
GArray *unwind_table_merge(UnwindTable known, UnwindTable more);

/* Whether rows from elsewhere are in order, of known kinds, and not too many. */
bool unwind_table_is_sound(UnwindTable table);
