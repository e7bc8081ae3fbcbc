/* analyze/effects.h
 *
 * What one instruction reads and writes. Those who follow values through code each keep values of
 * their own kind, and ask these questions alike: forward for strides (streams/) and unwind rules
 * (frame_rules.c), and backward for jump tables (flow/slice.c).
 */
#pragma once

#include "analyze/instruction.h"
#include "analyze/register.h"

/* Sets of general registers, as register_general_bit gives them. Those that it reads include
 * those of its addresses. */
guint instruction_reads(const Instruction *instruction);
guint instruction_writes(const Instruction *instruction);
guint operand_address_registers(const ZydisDecodedOperand *operand);

/* Whether it copies its second operand, an integer, to its first; perhaps with more bits. */
bool instruction_copies(const Instruction *instruction);
/* gcc parks integers in vector and mask registers when it runs out of others, above all for AMD's
 * cores. If this may move one into, out of or between those, from its last operand to its first,
 * returns its size in bits; else 0. */
guint instruction_parked_bits(const Instruction *instruction);
/* Whether it adds a constant to its first operand, or subtracts one. */
bool instruction_adds_constant(const Instruction *instruction, gint64 *constant);
/* Whether its last two operands are one register, as when XOR clears it. */
bool instruction_repeats_register(const Instruction *instruction);
/* Whether that makes its result zero, whatever the register holds. */
bool instruction_clears(const Instruction *instruction);
/* With a LOCK prefix, or an exchange with memory, which needs none. */
bool instruction_is_atomic(const Instruction *instruction);

/* Whether an operand is memory that is read or written: not that of a LEA, NOP or prefetch. */
bool operand_touches_memory(const Instruction *instruction, const ZydisDecodedOperand *operand);
/* The constant part of a memory operand's address: all of it, if it goes by RIP. */
guint64 operand_displacement(const Instruction *instruction, const ZydisDecodedOperand *operand);
/* Whether an operand is memory at a fixed distance from RSP or RBP. */
bool operand_is_on_stack(const ZydisDecodedOperand *operand);
/* Or from RIP: a variable or a constant, rather than an element of an array. */
bool operand_is_variable(const ZydisDecodedOperand *operand);
