/* analyze/model/fetch.h
 *
 * What the layout of a path's code in cache lines costs the front end.
 */
#pragma once

#include "analyze/model/graph.h"

/* Sets each step's fetch_cycles. The steps must know their uops, and which branches are taken. */
void fetch_plan(Graph *graph, const ModelPath *path);
