/* analyze/metrics/inner_loops.h
 *
 * A path leaves out the loops that it passes through, so a pointer that only they move would seem
 * to stand still.
 */
#pragma once

#include "analyze/paths/paths.h"
#include "analyze/streams/streams.h"

/* Makes the step unknown of each stream whose address depends on a register that those loops
 * write. `instructions` are the path's. */
void inner_loops_unsettle(const Function *function, const Path *path,
			  const Instruction *instructions, guint count, Streams *streams);
