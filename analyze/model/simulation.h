/* analyze/model/simulation.h
 *
 * An out-of-order core: fetch, dispatch into a finite scheduler and reorder buffer, issue to
 * ports, and retirement in order.
 *
 * It does not step through cycles. The oldest uop wins a port, so each can be given its times
 * once and for all, in program order, against a calendar of the ports that are taken.
 */
#pragma once

#include "analyze/model/graph.h"

/* Scratch memory, kept between runs. */
typedef struct Simulation Simulation;

Simulation *simulation_create(void);
void simulation_destroy(Simulation *simulation);

/* Fills in the cycles and stalls of a prediction whose bounds are known: of an iteration in the
 * steady state for a loop, or else of one run from an empty pipeline. */
void simulation_predict(Simulation *simulation, const Graph *graph, bool is_loop,
			Prediction *prediction);

/* Fills in the entries and cycles of a trace whose size is known. */
void simulation_trace(Simulation *simulation, const Graph *graph, const Bounds *bounds,
		      Trace *trace);
