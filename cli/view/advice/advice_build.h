/* cli/view/advice/advice_build.h
 *
 * Advice to optimize a job that was built with little or no optimization, and what that would gain;
 * or, failing that, to build it for its CPU.
 */
#pragma once

#include "cli/view/advice/advice.h"

/* Adds a Tip for the job, in place of those for single loops. */
void advise_on_build(const View *view, GArray *tips);
