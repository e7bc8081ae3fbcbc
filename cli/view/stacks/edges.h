/* cli/view/stacks/edges.h
 *
 * The call graph: the time that each call instruction spends in each function that it calls.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	const FunctionView *caller;
	ElfVaddr address; /* A byte within the call. */
	const FunctionView *callee;
	Tally time;
} CallEdge;

/* CallEdges, by caller. A call back into a function that is on the stack already is left out, so
 * the edges into a function add up to its `total` wherever its caller is known. */
GArray *call_edges_create(const View *view);
