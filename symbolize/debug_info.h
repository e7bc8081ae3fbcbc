/* symbolize/debug_info.h
 *
 * What DWARF says about an address: its chain of inlined calls, and the function around them.
 * Where it says nothing, a Go program's own table answers. Strings live as long as the DebugInfo.
 */
#pragma once

#include "symbolize/demangle.h"
#include "symbolize/go_table.h"
#include "symbolize/units.h"

typedef struct DebugInfo DebugInfo;

typedef struct {
	const char *name; /* Demangled, or NULL. */
	DemangleHints hints;
	const char *file;
	guint line;
	const char *producer;
} DebugFunction;

/* Borrows both. */
DebugInfo *debug_info_create(const DebugFiles *files, const GoTable *go_table);
void debug_info_destroy(DebugInfo *info);

Units *debug_info_units(const DebugInfo *info);

/* Appends ImageFrames, innermost first; none if the address is unknown. Lowers `*limit`
 * to where the answer may change. */
void debug_info_find_frames(DebugInfo *info, ElfVaddr address, GArray *frames, uint64_t *limit);

/* Fills in what is known of the function with this entry, and leaves the rest zero. */
DebugFunction debug_info_find_function(DebugInfo *info, ElfVaddr entry);

/* The ElfRanges of the function at an address, the one with its entry first; perhaps none. */
GArray *debug_info_find_ranges(DebugInfo *info, ElfVaddr address);
