/* cli/view/advice/advice_job.h
 *
 * The advice that belongs to no loop: on the build, the threads, the allocator, and single
 * instructions outside loops.
 */
#pragma once

#include "cli/view/advice/advice.h"

/* Adds to the loops' Tips, and takes out those that one of its own replaces. */
void advise_on_job(const View *view, GArray *tips);
/* Adds Tips on single instructions in a loop's own blocks, or with NULL outside loops. It takes the
 * code for straight, so the loop must be one that seldom repeats. */
void advise_on_spots(const View *view, const LoopView *loop, GArray *tips);
