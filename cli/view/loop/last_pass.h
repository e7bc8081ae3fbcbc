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
	double bytes; /* Loaded and stored. */
	bool is_test; /* And so no iteration of the source. A header can also hold all the work. */
} LastPass;

/* These take an innermost loop. */
LastPass last_pass_of_loop(const View *view, const LoopView *loop);
/* The source's iterations for each that is counted; unknown if its unroll factor is. */
Measure last_pass_find_source_factor(const View *view, const LoopView *loop);
