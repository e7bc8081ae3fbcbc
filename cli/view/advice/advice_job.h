/* cli/view/advice/advice_job.h
 *
 * The advice that belongs to no loop: on the build, the threads, the allocator, and single
 * instructions outside loops.
 */
#pragma once

#include "cli/view/advice/advice.h"

/* Adds to the loops' Tips, and takes out those that one of its own replaces. */
void advise_on_job(const View *view, GArray *tips);
