/* cli/view/loop/roofline.h
 *
 * A roofline: what one core can compute and move in a second, by the pipeline model and the
 * measured clock, and what each counted loop did. Nothing in a profile tells the bandwidth beyond
 * L1.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	const char *name;
	bool is_bandwidth;
	double value; /* GFLOP/s, or for a bandwidth GB/s. */
	char *origin; /* How it was worked out, in a sentence. */
} Ceiling;

/* An array of Ceilings, empty without a model or a clock. */
GArray *roofline_list_ceilings(const View *view);

typedef struct {
	const LoopView *loop;
	double flop_per_byte;
	Measure gflop_per_second;
	Measure gb_per_second;
} RooflinePoint;

/* An array of them, hottest first, for the counted loops that both compute and touch memory. */
GArray *roofline_list_points(const View *view);
