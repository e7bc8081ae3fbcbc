/* symbolize/units.h
 *
 * The DWARF units of an image. They are indexed by their own ranges, since clang writes no
 * `.debug_aranges`. A unit's lines, scopes and split half are read when it is first hit.
 */
#pragma once

#include "symbolize/line_table.h"
#include "symbolize/scopes.h"

typedef struct Units Units;
typedef struct Unit Unit;

typedef struct {
	const char *path;     /* Tidied. */
	const char *recorded; /* As the compiler wrote it. */
} SourceFile;

/* Borrows the files. With no readable DWARF, there are no units. */
Units *units_create(const DebugFiles *files);
void units_destroy(Units *units);

bool units_are_empty(const Units *units);
/* The name of a .dwo file that is missing, among the first and those hit so far, or NULL. */
const char *units_missing_split_file(Units *units);

/* NULL if none has the address. Lowers `*limit`, if given, to where that may change. */
Unit *units_find(Units *units, ElfVaddr address, uint64_t *limit);
/* The unit that an entry or attribute is in: after LTO or dwz, not always the one that refers to
 * it. */
Unit *unit_resolve(Unit *referrer, Dwarf_CU *cu);

Dwarf_Die unit_root(Unit *unit);
Scopes *unit_scopes(Unit *unit);
bool unit_find_place(Unit *unit, ElfVaddr address, SourcePlace *place, uint64_t *limit);
/* See line_table_find_opening. */
bool unit_find_opening(Unit *unit, ElfVaddr address, guint index, SourcePlace *place);
/* Both paths are NULL if there is no such file. */
SourceFile unit_file(Unit *unit, guint number);
