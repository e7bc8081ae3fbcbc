/* analyze/placement.h
 *
 * The source line that an instruction's time is shown on. LLVM gives line 0 to what it merges or
 * moves, such as reloads, copies and values that several lines share. Such code prepares what comes
 * next, so it counts with that.
 */
#pragma once

#include "analyze/function.h"

/* The innermost Location of an address, or NULL. For code on line 0, it is the first with a line
 * of these, all within the same inlined call: what follows in the block, what precedes there, and
 * what the block leads to. Failing those it is the call's own, and failing that, line 0 stays. */
const Location *placement_find(const Function *function, ElfVaddr address);

/* Whether that differs from what the compiler recorded. */
bool placement_is_inferred(const Function *function, ElfVaddr address);
