/* symbolize/unwind_rows.h
 *
 * Runs the call frame programs of an x86-64 file, and reduces each of their rules to an UnwindRow.
 * libdw runs a program from its start for each address that it is asked about, which is too slow
 * for a whole file.
 */
#pragma once

#include "symbolize/elf_file.h"

GArray *unwind_rows_read(ElfFile *file);

/* False unless all of the range is in the file, and within reach of a row's offset. */
bool unwind_rows_find_offset(const ElfFile *file, ElfRange range, guint64 *offset);
