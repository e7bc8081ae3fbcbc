/* cli/view/advice/advice_paging.h
 *
 * Advice on page faults. What cures them depends on whether the job gives the pages back.
 */
#pragma once

#include "cli/view/advice/advice.h"

/* Appends a Tip on the faults of one loop or, for NULL, of the job. */
void advise_on_paging(const View *view, const LoopView *loop, GArray *tips);
