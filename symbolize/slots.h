/* symbolize/slots.h
 *
 * What the dynamic linker will write into a file's pointers: GOT slots, and the tables of
 * addresses in position-independent data.
 */
#pragma once

#include "symbolize/elf_file.h"

typedef struct Slots Slots;

typedef struct {
	ElfVaddr address;
	const char *name; /* The symbol that it is bound to, or NULL. */
	ElfVaddr target;
	bool has_target; /* False if it points into another file. */
	bool is_ifunc;	 /* The target is a resolver, whose result the slot will hold. */
} Slot;

Slots *slots_create(const ElfFile *file);
void slots_destroy(Slots *slots);

/* NULL if no relocation applies to the address. */
const Slot *slots_find(const Slots *slots, ElfVaddr address);

/* The slot that a lazy PLT entry names by its number, or NULL. */
const Slot *slots_find_lazy(const Slots *slots, guint number);

/* The address that a pointer holds once loaded; false if the file alone does not tell. */
bool slots_read_pointer(const Slots *slots, const ElfFile *file, ElfVaddr slot, ElfVaddr *value);
