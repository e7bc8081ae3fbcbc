/* analyze/metrics/classify.h
 *
 * What an instruction does to data: the kind of work, and on how many elements of what size.
 */
#pragma once

#include "analyze/instruction.h"

typedef enum {
	WORK_CONTROL, /* Branches, calls, pushes, pops, NOPs, prefetches and fences. */
	WORK_MOVE,    /* A plain copy, between registers or to or from memory. */
	WORK_ADD_SUB,
	WORK_MUL,
	WORK_FMA,
	WORK_DIV_SQRT, /* Approximate reciprocals too. */
	WORK_CONVERT,
	WORK_LOGIC,   /* Bitwise operations and blends. */
	WORK_SHUFFLE, /* Broadcasts, inserts and extracts too. */
	WORK_GATHER,  /* Scatters too. */
	WORK_OTHER,
} WorkKind;

typedef struct {
	WorkKind work;
	bool is_float;
	bool is_simd;	/* It names a vector or mask register. */
	bool is_packed; /* It works on more than one element. */
	/* Scalar integer work on counters, addresses and spilled values rather than on the loop's
	 * data. Only instruction_classify_path can tell. */
	bool is_overhead;
	guint lanes;
	guint element_bits;
	guint data_bits; /* What it makes use of, against a full vector. */
	guint flop;
	guint bytes_loaded; /* Without the stack slot of a push, pop, call or return. */
	guint bytes_stored;
} InstructionClass;

/* One instruction, taken alone. */
InstructionClass instruction_classify(const Instruction *instruction);

/* Fills a class for each instruction, with what only their company shows: which are overhead, the
 * elements of a vector move, and whether a whole-register copy or mask serves scalar code. */
void instruction_classify_path(const Instruction *instructions, guint count, bool is_loop,
			       InstructionClass *classes);
