/* cli/text/annotate/sheet.h
 *
 * Rows of code with a margin: their shares, their line or address, and brackets for the loops
 * around them. Source lines and instructions are both drawn this way.
 */
#pragma once

#include "cli/text/page.h"

typedef struct Sheet Sheet;

typedef struct {
	guint64 position; /* A line or an address: rows ascend by it, and brackets span it. */
	bool is_remark;	  /* Goes with the row that follows, and closes no bracket. */
	const char *label;
	const char *text; /* Any bytes. */
	Style style;
	Tally self;
	Tally total; /* With inlined code and callees. `self` gets a column where the two differ. */
} SheetRow;

Sheet *sheet_create(const char *label_title);
void sheet_destroy(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_destroy)

/* Copies the row and its strings. */
void sheet_add_row(Sheet *sheet, const SheetRow *row);
/* A mark for rows that are left out. */
void sheet_add_gap(Sheet *sheet, guint64 position);
/* Brackets the rows from `first` to `last`. Loops with the same span share a bracket. */
void sheet_add_loop(Sheet *sheet, const LoopView *loop, guint64 first, guint64 last);

void sheet_print(Sheet *sheet, const Page *page);
