/* cli/view/ipc.h
 *
 * Shares the PMU's instruction samples out to functions, loops, blocks and lines, as the time is.
 */
#pragma once

#include "cli/view/view.h"

void ipc_charge_instructions(View *view);
