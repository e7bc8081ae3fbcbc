/* analyze/flow/loops.h
 *
 * Gives a function that has its blocks their loops.
 */
#pragma once

#include "analyze/function.h"

/* `tables` has, for each block, the number of the jump table that it ends in, or NO_INDEX. */
void loops_find(Function *function, const gint32 *tables, guint table_count);
