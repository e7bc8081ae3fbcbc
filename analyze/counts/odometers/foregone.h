/* analyze/counts/odometers/foregone.h
 *
 * An instruction may act on the very comparison that ends its loop, as the step of Rust's `1..=n`
 * does. In every iteration but the last, its outcome is then foregone.
 */
#pragma once

#include "analyze/counts/odometers/condition.h"

/* What holds of two values whenever the loop goes on. */
typedef struct {
	Comparison flags;
	Condition condition;
} Premise;

/* Whether it compares two constants, of which it does not hold. */
bool premise_is_false(Premise premise);

/* Whether it is a conditional move, a set, or an addition of the carry. */
bool foregone_is_possible(const Instruction *instruction);
/* Runs such an instruction. False, with nothing done, unless the premise decides it. */
bool foregone_execute(Machine *machine, Run *run, const Instruction *instruction,
		      const Premise *premise);
