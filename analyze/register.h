/* analyze/register.h
 *
 * The general registers of x86-64, each as one thing whichever part of it an instruction names.
 */
#pragma once

#include <Zydis/Zydis.h>
#include <glib.h>
#include <stdbool.h>

#define GENERAL_REGISTERS 16
#define VECTOR_REGISTERS 32

/* RAX for AL, AH, AX or EAX. A register that is not a general one stays as it is. */
static inline ZydisRegister register_whole(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AL && reg < ZYDIS_REGISTER_RAX
		       ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg)
		       : reg;
}

/* From 0 for RAX, in the order of their encoding; -1 for any other kind of register. */
static inline int register_general_index(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_R15
		       ? (int)(register_whole(reg) - ZYDIS_REGISTER_RAX)
		       : -1;
}

/* The bit of that index, or 0. */
static inline guint register_general_bit(ZydisRegister reg)
{
	int index = register_general_index(reg);

	return index < 0 ? 0 : 1U << index;
}

/* Whether a callee must preserve the register of that index: RBX, RSP, RBP and R12 to R15. False
 * for any index past the general ones. */
static inline bool register_survives_call(guint index)
{
	return index < GENERAL_REGISTERS && (0xf038U >> index & 1);
}

/* From 0 to 31 for an XMM, YMM or ZMM register; -1 for any other. */
static inline int register_vector_index(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31
		       ? (int)(reg - ZYDIS_REGISTER_XMM0) % VECTOR_REGISTERS
		       : -1;
}

/* The number by which DWARF, and so an unwind table, knows it; or -1. */
static inline int register_dwarf_number(ZydisRegister reg)
{
	static const guint8 numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	int index = register_general_index(reg);

	return index < 0 ? -1 : numbers[index];
}
