/* analyze/advice/register_set.h
 *
 * Sets of registers of all kinds but the flags, to follow values from block to block.
 */
#pragma once

#include "analyze/instruction.h"
#include "analyze/model/uarch.h"

/* A bit for each, numbered as in analyze/model/registers.h. */
typedef guint64 RegisterSet;

/* Those on which an instruction's result depends, and those that it writes. */
void register_set_find(const Uarch *uarch, const Instruction *instruction, RegisterSet *reads,
		       RegisterSet *writes);
