/* cli/view/loop/speed.h
 *
 * How fast a loop ran, from its counts and its code: flop and bytes in a second, and its measured
 * cycles beside the model's bound.
 */
#pragma once

#include "cli/view/view.h"

/* Only the IPC is known of a loop with others inside it. */
typedef struct {
	Measure source_iterations; /* For each of the binary's. */
	/* For each second of CPU time, so for one core. The bytes are those of loads and stores. */
	Measure gflop_per_second;
	Measure gb_per_second;
	Measure ipc;
	double bound_cycles;	  /* The least of its paths' lower bounds; 0 if unknown. */
	double most_bound_cycles; /* The greatest of them. */
	bool makes_calls; /* Its own cycles overlap those of its callees, so no bound holds. */
	/* By more than the error, or the overlap of short runs, explains: the model is wrong here.
	 */
	bool beats_bound;
} Speed;

Speed speed_of_loop(const View *view, const LoopView *loop);
