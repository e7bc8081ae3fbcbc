/* analyze/advice/unoptimized.h
 *
 * Code that was built without optimization: how to know it, and how much of it would go.
 */
#pragma once

#include "analyze/advice/build.h"
#include "analyze/function.h"

/* By its options or, where those are not known, by its instructions. */
bool unoptimized_is(const Function *function, const Build *build);

/* Whether it is too small for its instructions to tell, and has no options that would. */
bool unoptimized_may_be(const Function *function, const Build *build);

/* The part of a block's time, 0 to 1, that would remain once such code is optimized and inlined. */
double unoptimized_remaining_part(const Function *function, const Build *build, const Block *block);

/* "Build it with -O2 or -O3", or the like for another compiler. */
const char *unoptimized_remedy(const Build *build);
