/* analyze/counts/odometers/recipe.h
 *
 * At any instruction the cells are known twice: as sums of symbols, and as numbers in a sample.
 * Solving those equations, once, gives a recipe for the number of any other sum of symbols.
 */
#pragma once

#include "analyze/counts/odometers/condition.h"

#define ARGUMENT_COUNT 6
/* The cell of each integer argument. */
#define ARGUMENT_CELL(index) ((guint)(0x982145U >> 4 * (index)&15))

/* One frame of a sample. */
typedef struct {
	guint64 registers[CELL_REGISTERS];
	guint32 known; /* A bit for each register. */
	const guint8 *stack;
	ProcessAddr stack_start;
	gsize stack_bytes;
	Number arguments[ARGUMENT_COUNT]; /* As they were at the call, from the caller's frame. */
	guint64 iteration;		  /* For a recipe that foresees. */
} FrameState;

typedef struct {
	enum {
		FROM_NOWHERE,
		FROM_REGISTER,
		FROM_SLOT, /* At `offset_bytes` from the register. */
		FROM_ARGUMENT,
		FROM_DERIVATION,
		FROM_ITERATION,
	} kind : 8;
	guint8 index;
	gint32 offset_bytes;
	const struct Preparation *preparation; /* For a Derivation. */
} Ingredient;

typedef struct {
	bool known;
	bool narrow;
	guint64 constant;
	guint64 factors[AFFINE_MAX_TERMS];
	Ingredient ingredients[AFFINE_MAX_TERMS];
} Recipe;

typedef struct Equations Equations;

/* In a caller's frame, the cells that a callee must preserve are preferred. Recipes
 * point to memory that is added to `pantry`, which must g_free it once they are done with. */
Equations *equations_create(const Machine *machine, const Cells *cells, bool in_caller,
			    GPtrArray *pantry);
void equations_destroy(Equations *equations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Equations, equations_destroy)

Recipe equations_solve(const Equations *equations, const Value *wanted);
/* Tells what a symbol is in a loop's first iteration, and what each adds. False unless it is a
 * counter with a constant step. */
typedef bool SymbolMotion(guint32 symbol, Value *first, guint64 *step, const void *context);

/* For what a value will be, or was, in the frame's `iteration` of that loop. */
Recipe equations_foresee(const Equations *equations, const Value *wanted, SymbolMotion *motion,
			 const void *context);

/* Where a cell is; FROM_NOWHERE if it cannot be found. */
Ingredient equations_locate(const Equations *equations, guint cell);

Number ingredient_read(Ingredient ingredient, const FrameState *frame);
Number recipe_follow(const Recipe *recipe, const FrameState *frame);
