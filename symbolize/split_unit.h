/* symbolize/split_unit.h
 *
 * The half of a unit that -gsplit-dwarf leaves in a .dwo file or a .dwp package. libdw reads no
 * packages, and would open a .dwo by a path outside the target's root. So it is shown the unit by
 * itself, and the addresses, which stay with the skeleton in the program, are looked up here.
 */
#pragma once

#include "symbolize/debug_files.h"
#include "symbolize/dwarf_view.h"

typedef struct SplitUnit SplitUnit;

/* The .dwo file that a unit's entry names, or NULL if it is not a skeleton. */
const char *split_unit_name(Dwarf_Die *skeleton);

/* NULL if no file holds a unit with the skeleton's id. `sections` are the skeleton's. */
SplitUnit *split_unit_create(const DebugFiles *files, const DwarfSections *sections,
			     Dwarf_Die *skeleton);
void split_unit_destroy(SplitUnit *unit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SplitUnit, split_unit_destroy)

Dwarf_Die split_unit_root(const SplitUnit *unit);

/* Appends the ElfRanges of the code of one of the unit's entries. */
void split_unit_append_ranges(const SplitUnit *unit, Dwarf_Die *die, GArray *ranges);
