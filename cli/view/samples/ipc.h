/* cli/view/samples/ipc.h
 *
 * Shares the PMU's instruction samples out to functions, loops, blocks and lines, as the time is.
 */
#pragma once

#include "cli/view/view.h"

void ipc_charge_instructions(View *view);

/* Whether it is a row of instructions that can be believed. Where the event had no counter for part
 * of the time, none is: they would count too few. */
bool ipc_counts_row(const View *view, const SampleRow *sample);
