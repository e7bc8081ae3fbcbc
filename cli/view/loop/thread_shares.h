/* cli/view/loop/thread_shares.h
 *
 * Which threads a loop's time was spent by.
 */
#pragma once

#include "cli/view/view.h"

/* The time in a loop's own blocks: a Tally for each of view->all_threads. The caller frees it. */
Tally *thread_shares_of_loop(const View *view, const LoopView *loop);

/* The part of a thread's time, 0 to 1, that such an array gives it. */
double thread_shares_fraction(const View *view, const Tally *times, const ThreadView *thread);
