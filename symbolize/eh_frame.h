/* symbolize/eh_frame.h
 *
 * The entries of the compiler's unwind table, which stripping leaves in place. Each gives the
 * extent of a function, and a program that describes its frame.
 */
#pragma once

#include "symbolize/elf_file.h"

typedef struct {
	ElfRange range;
	Bytes initial; /* The instructions that it shares with others, then its own. */
	Bytes instructions;
	guint64 code_factor;
	gint64 data_factor;
	bool is_signal_frame;
} FrameEntry;

/* In no order. `.debug_frame` has them for code that throws no exceptions, such as Go's. */
GArray *eh_frame_list_entries(ElfFile *file, bool with_debug_frame);
