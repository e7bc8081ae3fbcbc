/* analyze/instruction.h
 *
 * x86-64 instructions, decoded from a Function's code.
 */
#pragma once

#include <Zydis/Zydis.h>

#include "analyze/function.h"

typedef struct {
	ElfVaddr address;
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Instruction;

/* False if the bytes are no instruction. */
bool instruction_decode(Instruction *instruction, ElfVaddr address, const guint8 *code,
			gsize size_bytes);

/* The same, for the function's instruction at an address. */
bool instruction_decode_at(Instruction *instruction, const Function *function, ElfVaddr address);

/* Appends a block's Instructions to an array. */
void instruction_decode_block(const Function *function, const Block *block, GArray *instructions);

/* False if the block has none. */
bool instruction_decode_last(Instruction *last, const Function *function, const Block *block);

/* In AT&T syntax, as compilers and objdump write it. The caller frees it. */
char *instruction_format(const Instruction *instruction);
/* In Intel's, as SDE writes it. */
char *instruction_format_intel(const Instruction *instruction);
