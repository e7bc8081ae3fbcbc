/* cli/text/table.h
 *
 * Aligned columns that fit the terminal. When they do not, the widest flexible column is shortened
 * first; if all of them are at their least width, optional columns go, by their numbers and from
 * the right.
 */
#pragma once

#include <stdbool.h>

#include "cli/text/terminal.h"

typedef struct Table Table;

/* Returns a copy of printable text that is no wider than `width`, as text_cut_end does. */
typedef char *ShortenFunc(const char *text, guint width);

typedef struct {
	const char *title;
	bool right_aligned;
	guint optional;	      /* If above 0 it may go, and a higher number goes sooner. */
	ShortenFunc *shorten; /* Makes the column flexible. */
	guint readable_width; /* If it may get narrower than usual before an optional column goes.
			       */
} Column;

/* Copies the columns, but not their titles. One whose cells are all empty is left out. */
Table *table_create(const Column *columns, guint count);
void table_destroy(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

/* Each fills the next cell, row by row. The text may be any bytes. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_add_styled(Table *table, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints nothing if there are no rows, and no heading if the columns have no titles. */
void table_print(const Table *table, Terminal *terminal);
