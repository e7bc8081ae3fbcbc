/* symbolize/go_frames.h
 *
 * What a Go program's own table says about an address: its line, and its chain of inlined calls.
 * It stands in for DWARF, but has no columns.
 */
#pragma once

#include "symbolize/go_table.h"
#include "symbolize/image.h"

typedef struct GoFrames GoFrames;

/* Borrows the table. */
GoFrames *go_frames_create(const GoTable *table);
void go_frames_destroy(GoFrames *frames);

/* Appends ImageFrames, innermost first; none if the table has no line for the address. Lowers
 * `*limit` to where the answer may change. */
void go_frames_find(GoFrames *frames, ElfVaddr address, GArray *found, uint64_t *limit);

/* The name, file and line of the function at an address; all zero if it has no lines. */
ImageFrame go_frames_find_definition(GoFrames *frames, ElfVaddr address);
