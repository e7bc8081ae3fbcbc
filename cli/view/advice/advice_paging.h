/* cli/view/advice/advice_paging.h
 *
 * Advice on page faults. What cures them depends on whether the job gives the pages back.
 */
#pragma once

#include "cli/view/advice/advice.h"

/* Appends a Tip on the faults of one loop or, for NULL, of the job. */
void advise_on_paging(const View *view, const LoopView *loop, GArray *tips);

/* Of the gain that is priced at the allocator's time. That is no ceiling where reuse would also end
 * page faults. */
GainBasis advice_basis_of_reuse(const View *view);

/* Whether a loop's page faults take longer than its own code. */
bool advice_is_mostly_faults(const View *view, const LoopView *loop);
