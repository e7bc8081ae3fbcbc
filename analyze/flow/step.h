/* analyze/flow/step.h
 *
 * What one instruction does to the flow of control. Operands are not decoded, which makes this
 * several times cheaper than an Instruction.
 */
#pragma once

#include "analyze/flow/flow.h"

typedef enum {
	STEP_PLAIN,
	STEP_NOP,
	STEP_CALL,
	STEP_BRANCH, /* Conditional. */
	STEP_UNDECODABLE,
	STEP_JUMP,
	STEP_INDIRECT_JUMP,
	STEP_RETURN,
	STEP_TRAP,
	STEP_BREAKPOINT, /* int3, which linkers also use as padding. */
} StepKind;

typedef struct {
	guint64 address;
	/* Where a jump or call goes; for other kinds, a number in it that may be an address. Or 0.
	 */
	guint64 target;
	guint8 size_bytes;
	guint8 kind;
	bool through_slot; /* `target` is the address of a pointer. */
} Step;

/* There must be a byte at least. One that starts no instruction is a Step by itself. */
Step step_decode(guint64 address, const guint8 *code, gsize size_bytes);

/* The Step at an address in a block. False at its end, and at bytes that are no instruction. */
bool step_decode_in_block(Step *step, const Function *function, const Block *block,
			  ElfVaddr address);

static inline guint64 step_end(const Step *step)
{
	return step->address + step->size_bytes;
}

static inline FlowCallee step_callee(const Step *step)
{
	return (FlowCallee){ { step->target }, step->through_slot };
}
