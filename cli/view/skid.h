/* cli/view/skid.h
 *
 * An interrupt is taken once the instruction that holds the core up has finished, so an imprecise
 * sample points at the one that ran next. This moves each sample back one step along the control
 * flow. No time leaves its function, and none is lost.
 */
#pragma once

#include "cli/view/view.h"

/* From Charges by address, where samples landed, to the Charges of the instructions that caused
 * them, in no order and with repeats. Samples outside the function's blocks stay where they are. */
GArray *skid_correct(const Function *function, const GArray *landed);
