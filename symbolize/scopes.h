/* symbolize/scopes.h
 *
 * The functions of one DWARF unit and the calls inlined into them, indexed by address.
 */
#pragma once

#include "symbolize/split_unit.h"

typedef struct Scopes Scopes;

typedef struct {
	Dwarf_Die die;
	guint caller; /* For scopes_get; out of range for a function that was not inlined. */
} Scope;

/* `split` is the unit that `root` is in, if it is split. `code` tells live functions from dead. */
Scopes *scopes_create(Dwarf_Die root, const SplitUnit *split, const ElfFile *code);
void scopes_destroy(Scopes *scopes);

/* NULL past the last one. */
Scope *scopes_get(const Scopes *scopes, guint index);

/* The innermost at an address, or NULL. Lowers `*limit`, if given, to where that may change. */
Scope *scopes_find(const Scopes *scopes, ElfVaddr address, uint64_t *limit);

/* Replaces the contents of `ranges` with the ElfRanges of a scope's live code, in DWARF's order. */
void scopes_read_ranges(const Scopes *scopes, Dwarf_Die *die, GArray *ranges);
