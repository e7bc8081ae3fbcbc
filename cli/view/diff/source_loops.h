/* cli/view/diff/source_loops.h
 *
 * A view's loops as the source has them, and their counterparts in another build.
 */
#pragma once

#include "cli/view/view.h"

typedef struct SourceLoop SourceLoop;

struct SourceLoop {
	guint line;	     /* Of its statement; 0 if unknown. */
	guint span;	     /* How many more lines it has. */
	guint depth;	     /* Among the loops of its function. */
	GPtrArray *versions; /* LoopViews. */
	SourceLoop *counterpart;
};

/* From the name of each source function to a GPtrArray of its SourceLoops, in their order. A loop
 * belongs to the function that it was written in, wherever that was inlined. */
GHashTable *source_loops_find(const View *view);

/* Pairs loops of functions with the same name, keeping their order, by how alike they are. */
void source_loops_match(GHashTable *before, GHashTable *after);
