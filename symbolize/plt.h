/* symbolize/plt.h
 *
 * Finds the stubs through which a file calls other files and its own ifuncs. Linkers lay them out
 * in many ways, so a stub is known by the slot that it jumps through, not by its position.
 */
#pragma once

#include "symbolize/slots.h"

typedef struct {
	ElfRange range;
	const Slot *slot; /* NULL for the code at a table's head, which all stubs share. */
} PltStub;

/* PltStubs. Those of an object file are imaginary, and have no bytes. */
GArray *plt_list_stubs(ElfFile *file, const Slots *slots);
