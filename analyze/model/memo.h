/* analyze/model/memo.h
 *
 * Remembers what simulations gave. Templates, inlining and kernels built for several CPUs fill a
 * large binary with loops that have the same graph.
 */
#pragma once

#include "analyze/model/graph.h"

typedef struct {
	guint64 digest[2];
	bool is_filled;
	double cycles;
	double stall_cycles;
	double scheduler_full_cycles;
} MemoEntry;

typedef struct Memo Memo;

Memo *memo_create(void);
void memo_destroy(Memo *memo);

/* The graph's entry, which the caller fills if it is not yet. It lasts until the next call. All
 * graphs must come from one Decoder. */
MemoEntry *memo_find(Memo *memo, const Graph *graph);
