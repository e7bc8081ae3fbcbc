/* analyze/model/fusion.h
 *
 * Macro-fusion: which instructions become one uop with the branch after them.
 */
#pragma once

#include "analyze/instruction.h"
#include "analyze/model/uarch.h"

bool fusion_joins(const Uarch *uarch, const Instruction *first, const Instruction *branch);
