/* analyze/counts/doors.h
 *
 * gcc moves a test that begins each iteration, such as whether a row is long enough for vectors, to
 * before the loop and to its end. The loop then has two doors, its header and a side door, and each
 * iteration begins at one of them.
 */
#pragma once

#include "analyze/flow/graph.h"
#include "analyze/function.h"

/* NO_INDEX unless the loop is of that kind. */
gint doors_find_side(const Function *code, guint loop);

/* Whether an iteration may begin at the side door, if these Edges are never taken. They may be
 * NULL. */
bool doors_side_is_open(const Function *code, guint loop, const GArray *avoided);
