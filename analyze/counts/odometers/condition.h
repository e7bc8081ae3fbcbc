/* analyze/counts/odometers/condition.h
 *
 * The conditions of branches, and how long one holds while a counter moves.
 */
#pragma once

#include "analyze/counts/odometers/machine.h"

/* A condition is a set of these: the ways of comparing in which it holds. 0 is an unknown one. */
enum {
	CONDITION_LESS = 1 << 0,
	CONDITION_EQUAL = 1 << 1,
	CONDITION_GREATER = 1 << 2,
	CONDITION_UNSIGNED = 1 << 3,
};
typedef guint Condition;

/* A number read from a sample. */
typedef struct {
	bool known;
	bool narrow; /* Only its low 32 bits are right. */
	guint64 bits;
} Number;

gint64 number_signed(Number number);

/* When a conditional jump is `taken`, or when it is not. */
Condition condition_of_jump(ZydisMnemonic jump, const Comparison *flags, bool taken);
/* For the same test with its sides exchanged. */
Condition condition_mirror(Condition condition);
/* Whether the second holds of any two numbers of which the first does. */
bool condition_implies(Condition premise, Condition condition);
bool condition_holds(Condition condition, Number left, Number right);

/* How often a test is made, the one that fails included, if left minus right is `gap` at first and
 * then moves by `step`. 0 if that cannot be told. */
double condition_count_tests(Condition condition, Number gap, Number step);

/* The two sides of a comparison, at first, and what each test adds to them. */
typedef struct {
	Number left, right;
	Number left_step, right_step;
} Race;

/* In how many of so many tests it holds. */
guint64 condition_count_holding(Condition condition, const Race *race, guint64 tests);

/* Whether the flags register can tell which way this conditional jump goes, and then which. */
bool condition_knows_jump(ZydisMnemonic jump);
bool condition_takes_jump(ZydisMnemonic jump, guint64 flags);
