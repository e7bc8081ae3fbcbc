/* analyze/counts/odometers/induction.h
 *
 * What the data flow says about a loop: the counters that move by the same step in each iteration,
 * the test that ends it, and the branches that go one way for all of a run.
 */
#pragma once

#include "analyze/counts/odometers/chain.h"
#include "analyze/counts/odometers/uneven.h"

typedef struct {
	guint cell;
	guint32 symbol; /* Its value when the current iteration began. */
	Value step;
	bool has_start;
	Value start;
} Counter;

typedef struct {
	guint block;
	guint taken; /* Its two successors. */
	guint not_taken;
	Condition condition; /* For `taken`. */
	Value left;
	Value right;
	/* Where they move with the loop's counters, those two are the first iteration's. */
	bool moves;
	Value left_step;
	Value right_step;
	/* It is tested in each iteration, and that successor is reached by no other way. */
	bool rules_taken;
	bool rules_not_taken;
} Guard;

typedef struct {
	GArray *counters;
	GArray *guards;
	CellSet untouched; /* No instruction in it writes these, nor may a callee. */
	bool has_calls;
	/* A counter carries on from one run into the next, and nothing need tell the two apart. */
	bool resumes;
	/* The data say where the first counter starts. As in the rows of a sparse matrix, that may
	 * be near where it last ended, which makes it an uneven odometer of the loop around it. */
	bool may_carry;
	/* A loop with no counter may have one of these. */
	Chain chain;
	Uneven uneven;

	/* The one test that ends it, made in each iteration. */
	Condition goes_on; /* 0 if there is none. */
	Value first_gap;
	Value gap_step;

	/* `first_gap` depends on the counters of the loop around it, and on nothing else that that
	 * changes. */
	bool is_triangular;
} Induction;

/* A SymbolMotion, whose context is an Induction. */
bool induction_find_motion(guint32 symbol, Value *first, guint64 *step, const void *induction);

/* One for each loop, and a last one with the guards outside loops. */
Induction *induction_find_all(Dataflow *dataflow);
void induction_free_all(Induction *inductions, const Function *code);
