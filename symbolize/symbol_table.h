/* symbolize/symbol_table.h
 *
 * Reads the entries of `.symtab` and `.dynsym`, and says which of two names for the same code a
 * programmer would know it by.
 */
#pragma once

#include "symbolize/elf_file.h"

typedef struct {
	const char *name; /* Never NULL. */
	uint64_t elf_vaddr;
	uint64_t size_bytes;
	guint8 type;	/* STT_ */
	guint8 binding; /* STB_ */
	bool is_defined;
} Symbol;

typedef struct {
	const ElfFile *file;
	Elf_Data *entries;
	Elf_Data *wide_indexes;
	Bytes names;
} SymbolTable;

/* Both give an empty table where there is none. */
SymbolTable symbol_table_at(const ElfFile *file, gsize section_index);
SymbolTable symbol_table_of_type(const ElfFile *file, guint32 section_type);

/* False past the last one. */
bool symbol_table_get(const SymbolTable *table, guint index, Symbol *symbol);

/* Negative if `a` has the better name. A total order, so the choice is stable. */
int symbol_compare_names(const Symbol *a, const Symbol *b);
