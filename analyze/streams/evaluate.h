/* analyze/streams/evaluate.h
 *
 * What each instruction does to registers and memory that hold symbols.
 */
#pragma once

#include "analyze/streams/symbols.h"

/* The address of a memory operand of the instruction that is about to run. */
Affine evaluate_address(Symbols *symbols, const Instruction *instruction,
			const ZydisDecodedOperand *memory);
void evaluate_instruction(Symbols *symbols, const Instruction *instruction);
