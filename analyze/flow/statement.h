/* analyze/flow/statement.h
 *
 * Ties each loop to the `for`, `while` or `do` that it came from. Debug information does not record
 * loops, so this goes by the lines of the branches that repeat and leave them.
 */
#pragma once

#include "analyze/function.h"

/* Sets `statement`, `first_line` and `last_line` in a function that has its loops and lines. */
void statements_find(Function *function);
