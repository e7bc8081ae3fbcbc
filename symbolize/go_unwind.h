/* symbolize/go_unwind.h
 *
 * UnwindRows for x86-64 Go code, from the frame sizes in the program's own table. Unlike Go's
 * `.debug_frame`, they survive stripping, and lead from the runtime's stack back to a goroutine's.
 */
#pragma once

#include "symbolize/go_table.h"

GArray *go_unwind_read(const GoTable *table, const ElfFile *file);
