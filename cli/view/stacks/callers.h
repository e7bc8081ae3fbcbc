/* cli/view/stacks/callers.h
 *
 * A stripped file names only the functions that it exports. The nearest of those on the stack is
 * the best clue to what another one is.
 */
#pragma once

#include "cli/view/view.h"

/* The named caller through which a function without a name gets much of its time. NULL if it has
 * a name, or no such caller. */
const char *callers_name_for(const View *view, const FunctionView *function);
