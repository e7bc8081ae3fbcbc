/* analyze/counts/odometers/execute.h
 *
 * Runs instructions on a Machine's symbols. Unlike affine.h's evaluator, which follows one path, it
 * keeps what must be exact to be read from a real sample: widths, overlapping slots, and what a
 * call may have overwritten.
 */
#pragma once

#include "analyze/counts/odometers/machine.h"

void execute_instruction(Machine *machine, Run *run, const Instruction *instruction);

/* Where an instruction's memory operand is, if the cells are those before it. */
bool execute_find_address(const Machine *machine, const Cells *cells,
			  const Instruction *instruction, guint operand, Value *address);
