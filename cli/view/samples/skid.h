/* cli/view/samples/skid.h
 *
 * An interrupt is taken once the instruction that holds the core up has finished, so an imprecise
 * sample points at the one that ran next. This moves each sample back one step along the control
 * flow. No time leaves its function, and none is lost.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	ElfVaddr landed;
	Charge caused;
} SkidMove;

/* From Charges by address, where samples landed, to SkidMoves to the instructions that caused
 * them, in no order. Samples outside the function's blocks stay where they are. */
GArray *skid_correct(const Function *function, const GArray *landed);
