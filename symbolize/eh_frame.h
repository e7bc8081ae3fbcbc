/* symbolize/eh_frame.h
 *
 * The extents of functions according to the unwind table, which stripping leaves in place.
 */
#pragma once

#include "symbolize/elf_file.h"

/* An ElfRange for each entry, in no order. */
GArray *eh_frame_list_ranges(ElfFile *file);
