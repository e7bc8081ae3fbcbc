/* analyze/model/fusion.h
 *
 * Macro-fusion: which instructions become one uop with the branch or operation after them.
 */
#pragma once

#include "analyze/instruction.h"
#include "analyze/model/uarch.h"

bool fusion_joins(const Uarch *uarch, const Instruction *first, const Instruction *branch);

/* A copy of a register, and an operation on that copy. */
bool fusion_absorbs_move(const Uarch *uarch, const Instruction *move, const Instruction *next);
