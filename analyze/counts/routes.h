/* analyze/counts/routes.h
 *
 * The edges of a function that carry its work: without those that the registers showed to be
 * avoided, and without handlers and error exits that were never seen to run.
 */
#pragma once

#include "analyze/counts/census.h"
#include "analyze/flow/graph.h"

/* `avoided` has Edges between blocks, and may be NULL. The result has Edges too, in which the
 * number of blocks stands for the outside; the first is the call. The caller frees it. */
GArray *routes_find(const FunctionCensus *function, const GArray *avoided);

/* Every edge, for a function whose counts are exact. */
GArray *routes_find_all(const Function *code);

/* For each block, whether it leads to a return. The caller frees the array. */
bool *routes_find_returning(const Function *code);

/* Whether an iteration of a loop, or for NO_INDEX a call, can do without all of the blocks that are
 * marked. */
bool routes_can_avoid(const Function *code, gint loop, const bool *avoided);
/* Whether a block runs in each iteration of its loop, even the last; or outside loops, in each
 * call. */
bool routes_always_pass(const Function *code, guint block);
