/* cli/view/counts.h
 *
 * The counts of a view: executions, iterations, trips and calls, and what follows from them.
 */
#pragma once

#include "cli/view/view.h"

/* Fills in the counts of a view whose time has been summed. */
void counts_fill(View *view);

/* For any block of a function, whether it has time or not. */
Measure counts_executions(const View *view, const FunctionView *function, guint block);

/* The instructions that a PMU's samples stand for. */
Measure counts_instructions(Tally instructions);

/* Instructions for each cycle; unknown without a PMU, or with too few samples. */
Measure counts_ipc(const View *view, Tally instructions, Tally time);
