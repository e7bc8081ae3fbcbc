/* analyze/model/registers.h
 *
 * The renamed registers that an instruction waits for and writes. Parts of a register are one
 * register; the carry flag and the other flags are two.
 */
#pragma once

#include "analyze/instruction.h"
#include "analyze/model/uarch.h"

enum {
	REGISTER_GENERAL = 0,
	REGISTER_VECTOR = 16,
	REGISTER_MASK = 48,
	REGISTER_X87 = 56, /* ST(0) and on, and the MMX registers */
	REGISTER_CARRY = 64,
	REGISTER_FLAGS,
	REGISTER_COUNT,
};

typedef struct {
	guint8 registers[ZYDIS_MAX_OPERAND_COUNT + 4];
	guint count;
} RegisterList;

typedef struct {
	RegisterList address; /* what its loads and stores need */
	RegisterList inputs;
	RegisterList outputs;
	bool pushes_x87; /* between reading its inputs and writing its outputs */
	guint x87_pops;	 /* after that */
} RegisterUse;

/* -1 for a register that carries no dependence. */
int registers_renamed(ZydisRegister reg);

void registers_find(const Uarch *uarch, const Instruction *instruction, RegisterUse *use);
