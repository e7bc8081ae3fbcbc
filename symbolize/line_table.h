/* symbolize/line_table.h
 *
 * One unit's `.debug_line` program, versions 2 to 5: its files, and its rows once one is asked for.
 *
 * libdw merges a unit's sequences into one sorted list. The rows of code that the linker discarded
 * then start at address 0 and mingle with those of live code. Here sequences stay apart, and a row
 * takes 16 bytes.
 */
#pragma once

#include "symbolize/dwarf_view.h"

typedef struct LineTable LineTable;

typedef struct {
	guint file;
	guint line;
	guint column;
} SourcePlace;

typedef struct {
	const DwarfSections *sections;
	uint64_t offset;
	const char *compile_folder; /* Or NULL. */
	Bytes shared_strings;	    /* Those of the dwz file. */
} LineTableSource;

/* A damaged table is an empty one. */
LineTable *line_table_create(const LineTableSource *source);
void line_table_destroy(LineTable *table);

/* The file's name joined to its folders, as recorded; NULL if there is no such file. */
char *line_table_path(const LineTable *table, guint file);

/* `code` tells live sequences from dead ones. Lowers `*limit` to the next row's address. */
bool line_table_find(LineTable *table, const ElfFile *code, ElfVaddr address, SourcePlace *place,
		     uint64_t *limit);

/* The statements at an address that are followed there by one on a later line, further indented.
 * False past the last one, and before line_table_find has been called. */
bool line_table_find_opening(const LineTable *table, ElfVaddr address, guint index,
			     SourcePlace *place);
