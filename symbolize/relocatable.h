/* symbolize/relocatable.h
 *
 * Just enough of a linker to read an object file. Sections follow one another from address 0, so
 * the first, `.text`, has the addresses that objdump prints. Each symbol gets an imaginary GOT
 * slot, and each undefined one an imaginary stub, so that calls still have a target with a name.
 */
#pragma once

#include "symbolize/elf_file.h"

#define RELOCATABLE_STUB_BYTES 8

/* The address for the next section; 0 for one that is not loaded. */
uint64_t relocatable_place(const GElf_Shdr *header, uint64_t *next_vaddr);

ElfVaddr relocatable_stub(guint symbol_index);
ElfVaddr relocatable_slot(guint symbol_index);

/* Patches a copy of the section that `relocations` is for. */
void relocatable_apply(const ElfFile *file, const ElfSection *relocations, guint8 *data,
		       gsize size_bytes);
