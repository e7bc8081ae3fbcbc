/* analyze/flow/slice.h
 *
 * Looks back from an indirect jump, through registers and stack slots, for the table that its
 * target was read from and the check that bounds the index.
 */
#pragma once

#include "analyze/flow/walk.h"

typedef struct {
	guint64 address;
	guint64 base; /* Added to each entry. */
	guint entry_bytes;
	guint64 max_count; /* 0 if nothing limits the index. */
	bool is_checked;   /* A comparison gave the limit, so the table is just that long. */
} TableShape;

typedef struct Slicer Slicer;

/* The walk may still grow. All searches together do work in proportion to its size. */
Slicer *slicer_create(const Walk *walk);
void slicer_destroy(Slicer *slicer);

bool slicer_find_table(Slicer *slicer, guint jump, TableShape *table);

typedef enum {
	FRAME_NEVER_MADE,
	FRAME_RELEASED,
	FRAME_LIVE,
} FrameState;

/* The state of the function's stack frame at a Node. */
FrameState slicer_find_frame(Slicer *slicer, guint node);
