/* cli/view/loop/last_pass.h
 *
 * A loop that tests at its top, as in Go and at -O0, runs its header once more than the rest. Its
 * count of iterations includes that last pass of each run, which does only the header's work.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	Measure whole; /* The share of iterations that are no such pass: 1 for other loops. */
	double flop;
	double bytes;		   /* Loaded and stored. */
	Measure source_iterations; /* For each that is counted; unknown if the unroll factor is. */
} LastPass;

/* It takes an innermost loop. */
LastPass last_pass_of_loop(const View *view, const LoopView *loop);
