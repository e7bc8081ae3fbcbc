/* symbolize/elf_file.h
 *
 * The container: one ELF file's segments, sections and build id. A section is unpacked only when
 * it is read. A relocatable object looks as if it were linked: see symbolize/relocatable.h.
 */
#pragma once

#include <gelf.h>

#include "base/address.h"
#include "symbolize/spill.h"

typedef struct ElfFile ElfFile;

typedef struct {
	const char *name; /* Never NULL. */
	guint index;
	GElf_Shdr header;
} ElfSection;

/* Borrows the descriptor, and needs it no longer once this returns. */
ElfFile *elf_file_create(int fd, GError **error);
ElfFile *elf_file_create_from_bytes(GBytes *bytes, GError **error);
/* NULL unless the path, beneath the root, names an ELF file. */
ElfFile *elf_file_open(int root_fd, const char *path);
void elf_file_destroy(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_destroy)

/* Borrows it, for the large sections that are unpacked from now on. */
void elf_file_use_spill(ElfFile *file, Spill *spill);

Elf *elf_file_handle(const ElfFile *file);
const GElf_Ehdr *elf_file_header(const ElfFile *file);
guint elf_file_pointer_bytes(const ElfFile *file);
Bytes elf_file_contents(const ElfFile *file);
/* In hexadecimal, or NULL. */
const char *elf_file_build_id(const ElfFile *file);
/* Device, inode, size, times and build id. */
const char *elf_file_identity(const ElfFile *file);
/* Why a section could not be read, or NULL. */
const char *elf_file_fault(const ElfFile *file);

/* NULL past the last one. */
const ElfSection *elf_file_section(const ElfFile *file, gsize index);
/* Only a section with contents counts. `.debug_x` also finds `.zdebug_x`. */
const ElfSection *elf_file_find_section(const ElfFile *file, const char *name);
/* Unpacked and relocated. Empty if the section is NULL or unreadable. */
Bytes elf_file_read_section(ElfFile *file, const ElfSection *section);
Bytes elf_file_read_named(ElfFile *file, const char *name);

bool elf_file_find_segment(const ElfFile *file, guint32 type, GElf_Phdr *segment);
bool elf_file_find_vaddr(const ElfFile *file, FileOffset offset, ElfVaddr *vaddr);
/* From an address to the end of its segment. */
Bytes elf_file_bytes_at(const ElfFile *file, ElfVaddr address);
/* Where the run of code that holds an address ends, or 0 if the address is not code. */
uint64_t elf_file_code_end(const ElfFile *file, uint64_t elf_vaddr);

char *build_id_format(Bytes id);
