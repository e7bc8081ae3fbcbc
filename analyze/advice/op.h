/* analyze/advice/op.h
 *
 * The operation of one instruction, in the terms in which a programmer could change it.
 */
#pragma once

#include "analyze/advice/body.h"

/* Sets `op`, `is_vector`, `float_bytes` and `packed_bits`. */
void op_classify(Value *value, const InstructionClass *class);

/* The cost of a floating-point operation between registers; `packed_bits` is 0, 128 or 256. */
InstructionCost op_cost(Model *model, Op op, guint float_bytes, guint packed_bits);
