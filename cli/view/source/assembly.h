/* cli/view/source/assembly.h
 *
 * A function's instructions with their time.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	ElfVaddr address;
	const Block *block; /* NULL where the function has none. */
	const Location *location;
	Tally self;
	Tally total; /* With what it called. */
} AssemblyRow;

/* AssemblyRows by address, whose times add up to the function's. An undecodable block is one row.
 * Where there are no blocks, as off x86-64, there is a row for each address that has time. */
GArray *assembly_create(const FunctionView *function);

/* The instruction, with the name of what it calls; NULL if it is not known. The caller frees it. */
char *assembly_row_text(const FunctionView *function, const AssemblyRow *row);
