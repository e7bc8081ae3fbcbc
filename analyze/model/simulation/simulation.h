/* analyze/model/simulation/simulation.h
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

/* From an empty pipeline. The graph and its bounds must last until simulation_end. */
void simulation_start(Simulation *simulation, const Graph *graph, const Bounds *bounds);
void simulation_end(Simulation *simulation);

/* `entries` is NULL, or has one of zeros for each instruction. */
void simulation_run_iteration(Simulation *simulation, TraceEntry *entries);

/* Runs on as if the vector scheduler were full. False if that slows none of the graph's nodes. */
bool simulation_crowd(Simulation *simulation);

/* Since the start. */
typedef struct {
	double dispatch_cycles, retire_cycles;
	double stall_cycles, scheduler_full_cycles;
	double scheduler_share; /* how full the fuller one is now */
} Progress;

Progress simulation_progress(const Simulation *simulation);
