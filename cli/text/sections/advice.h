/* cli/text/sections/advice.h
 *
 * Verdicts and advice as text.
 */
#pragma once

#include "cli/text/page.h"

/* One loop's verdict, and all its advice. */
void advice_print_loop(const Page *page, const LoopView *loop);
