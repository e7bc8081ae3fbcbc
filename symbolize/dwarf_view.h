/* symbolize/dwarf_view.h
 *
 * Shows libdw just the sections that we choose. Given a whole file, it would unpack every section
 * at once, know no zstd, apply no relocations, and open dwz files by path outside the target's
 * root.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbolize/elf_file.h"

typedef enum {
	DWARF_INFO,
	DWARF_ABBREV,
	DWARF_STR,
	DWARF_STR_OFFSETS,
	DWARF_LINE,
	DWARF_LINE_STR,
	DWARF_ADDR,
	DWARF_RANGES,
	DWARF_RNGLISTS,
	DWARF_SECTION_COUNT,
} DwarfSection;

typedef struct {
	Bytes of[DWARF_SECTION_COUNT];
	bool is_split; /* The names end in `.dwo`. */
} DwarfSections;

typedef struct DwarfView DwarfView;

DwarfSections dwarf_sections_read(ElfFile *file, bool is_split);

/* Borrows the bytes. NULL if libdw finds nothing to read in them. */
DwarfView *dwarf_view_create(const DwarfSections *sections);
void dwarf_view_destroy(DwarfView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfView, dwarf_view_destroy)

Dwarf *dwarf_view_handle(const DwarfView *view);
const DwarfSections *dwarf_view_sections(const DwarfView *view);
