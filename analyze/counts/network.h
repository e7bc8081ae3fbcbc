/* analyze/counts/network.h
 *
 * A function's blocks and edges as counts in a Solver. Those that must run equally often share
 * one count, and what enters a block or a loop is the sum of what leaves it.
 */
#pragma once

#include "analyze/counts/solver.h"
#include "analyze/function.h"

/* NO_INDEX stands for what carries no steady flow. */
typedef struct {
	gint calls;
	gint *blocks;
	gint *entries; /* For each loop. */
} Network;

/* `routes` is from routes_find. */
void network_init(Network *network, Solver *solver, const Function *code, const GArray *routes);
void network_deinit(Network *network);
