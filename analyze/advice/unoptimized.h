/* analyze/advice/unoptimized.h
 *
 * Code that was built without optimization: how to know it, and how much of it would go.
 */
#pragma once

#include "analyze/advice/build.h"
#include "analyze/function.h"

/* By its options or, where those are not known, by its instructions. */
bool unoptimized_is(const Function *function, const Build *build);

/* The speed-up that an optimizer would give a block of such code. */
double unoptimized_block_gain(const Function *function, const Block *block);

/* "Build it with -O2 or -O3", or the like for another compiler. */
const char *unoptimized_remedy(const Build *build);
