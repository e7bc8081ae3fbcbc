/* daemon/events/unwind_tables.h
 *
 * The unwind tables that the BPF program has. A table comes from a user's reader, so only that
 * user's sessions share it. It outlives them while there is room, for the next session's sake.
 */
#pragma once

#include "base/unwind_table.h"
#include "daemon/events/program.h"

typedef struct UnwindTables UnwindTables;
typedef struct SharedTable SharedTable;

UnwindTables *unwind_tables_create(Program *program);
void unwind_tables_destroy(UnwindTables *tables);

/* The user's table for a file, empty at first. `identity` tells the file from any other. */
SharedTable *unwind_tables_acquire(UnwindTables *tables, uid_t owner, const char *identity);
void shared_table_release(SharedTable *table);

/* Fills unread parts of the table, if the rows are sound and the owner has room for them. */
void shared_table_fill(SharedTable *table, UnwindTable more);

/* Its number in the BPF program, or -1 while it is empty. */
gint shared_table_slot(const SharedTable *table);
