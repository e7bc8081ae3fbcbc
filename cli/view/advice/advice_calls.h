/* cli/view/advice/advice_calls.h
 *
 * Advice on the library routines that a loop spends its time in. The routine is not the user's to
 * change, but how often it is called may be.
 */
#pragma once

#include "cli/view/advice/advice.h"
#include "cli/view/stacks/library.h"

/* "at heat.c:13" or, without lines, "in solve". The caller frees it. */
char *advice_place_of_call(const LibraryCall *call);

/* Both append Tips. The second is for input and output that is spread over the whole job. */
void advise_on_calls(const View *view, const LoopView *loop, GArray *tips);
void advise_on_io(const View *view, GArray *tips);
