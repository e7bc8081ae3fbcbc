/* symbolize/die.h
 *
 * Reads the attributes of a DWARF entry as plain values.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

#include "base/address.h"

/* The entry's own attribute; 0 or NULL if it has none. */
uint64_t die_number(Dwarf_Die *die, guint name);
const char *die_string(Dwarf_Die *die, guint name);

/* False unless the entry has the attribute, and it leads to another entry. */
bool die_follow(Dwarf_Die *die, guint name, Dwarf_Die *target);

/* These also look in the abstract instance and the declaration that the entry refers to. */
Dwarf_Attribute *die_inherited(Dwarf_Die *die, guint name, Dwarf_Attribute *attribute);
const char *die_inherited_string(Dwarf_Die *die, guint name);
const char *die_linkage_name(Dwarf_Die *die);

/* Appends the ElfRanges of the entry's code. Not for entries of a split unit. */
void die_append_ranges(Dwarf_Die *die, GArray *ranges);
