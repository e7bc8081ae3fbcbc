/* cli/view/advice/short_runs.h
 *
 * What samples alone show of a loop's trips. The loop around it runs once for each of its runs, so
 * the two have samples alike, instruction for instruction, only if those runs are short. That gives
 * no count: samples gather too unevenly.
 */
#pragma once

#include "cli/view/view.h"

bool short_runs_seen_in(const LoopView *loop);
