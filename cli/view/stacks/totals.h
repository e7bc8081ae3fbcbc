/* cli/view/stacks/totals.h
 *
 * The time of functions and loops with that of their callees, from one walk of the profile's
 * frames.
 */
#pragma once

#include "cli/view/view.h"

/* From the view's samples, fills each `total`, each function's `calls`, and the sums in `stacks`.
 */
void totals_sum(View *view);
