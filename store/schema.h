/* store/schema.h
 *
 * The tables of a profile, each described once as the fields of a row struct. The SQL, and the
 * moves between structs and statements, follow from that: a new column is a line in schema.c,
 * with the version that added it.
 */
#pragma once

#include <sqlite3.h>

#include "store/rows.h"

#define SCHEMA_APPLICATION_ID 0x70726664 /* "prfd" */
#define SCHEMA_VERSION 3

/* SQLite names the rollback journal after the file. */
#define JOURNAL_SUFFIX "-journal"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef enum {
	TABLE_SESSION,
	TABLE_MODULES,
	TABLE_THREADS,
	TABLE_FUNCTIONS,
	TABLE_SITES,
	TABLE_FRAMES,
	TABLE_SAMPLES,
	TABLE_EVIDENCE,
	TABLE_HISTORY,
	TABLE_COUNT,
} TableId;

/* Opens a path that is never taken for a URI or ":memory:". The handle is set on failure too. */
int schema_open(const char *path, int flags, sqlite3 **database);

const char *schema_table_name(TableId table);
gsize schema_row_size(TableId table);

/* The caller frees each. */
char *schema_create_sql(TableId table, guint version);
/* Replaces the row with an id; in a table of sums, adds to the row with the same key. */
char *schema_put_sql(TableId table);
/* A column that a file of this version lacks reads as 0. */
char *schema_select_sql(TableId table, guint version);

/* For the put statement, which borrows the row's strings. A table of sums ignores `id`. */
void schema_bind_row(TableId table, sqlite3_stmt *put, guint id, const void *row);
/* Fills a zeroed struct from the select statement's row number `id`. False if the id is another,
 * or a value has the wrong type or is out of range. */
bool schema_read_row(TableId table, sqlite3_stmt *select, guint id, void *row);
/* Frees what schema_read_row allocated. */
void schema_clear_row(TableId table, void *row);
