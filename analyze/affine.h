/* analyze/affine.h
 *
 * Runs one iteration of a path on symbols, so that each integer is a constant plus multiples of
 * unknown values, and then tells how such a sum changes from one iteration to the next.
 */
#pragma once

#include "analyze/streams.h"

#define AFFINE_MAX_TERMS 4

/* Terms are sorted by symbol, and unused ones are zeros. Arithmetic wraps, as the CPU's does. */
typedef struct {
	guint64 constant;
	guint64 factors[AFFINE_MAX_TERMS];
	guint32 symbols[AFFINE_MAX_TERMS];
} Affine;

/* These two ignore the constant. They take pointers to Affines, and suit a GHashTable. */
guint affine_hash_terms(gconstpointer affine);
gboolean affine_equal_terms(gconstpointer a, gconstpointer b);

/* Adds factor * term. False, with the sum unchanged, if that needs too many terms. */
bool affine_add(Affine *sum, const Affine *term, guint64 factor);

typedef struct Evaluator Evaluator;

Evaluator *evaluator_create(void);
void evaluator_destroy(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_destroy)

/* What a general register, numbered from RAX as Zydis does, or a cell holds now. Register N begins
 * as symbol N + 1, and each new cell takes the next symbol. */
Affine evaluator_register(const Evaluator *evaluator, guint index);
Affine evaluator_cell(Evaluator *evaluator, Affine address);

/* The address of a memory operand of the instruction that is about to run. */
Affine evaluator_address(Evaluator *evaluator, const Instruction *instruction,
			 const ZydisDecodedOperand *memory);
void evaluator_run(Evaluator *evaluator, const Instruction *instruction);

/* Once the whole path has run: how a value moves, and for a constant or invariant step, by what. */
StepKind evaluator_step(Evaluator *evaluator, const Affine *value, Affine *step);

/* Once the whole path has run: the same value in terms of the loop's own counters, where it used
 * a register that the last iteration copied from one. */
Affine evaluator_normalize(Evaluator *evaluator, const Affine *value);
