/* analyze/counts/odometers/value.h
 *
 * A sum of symbols that knows whether all of its 64 bits can be trusted.
 */
#pragma once

#include "analyze/affine.h"
#include "analyze/instruction.h"

typedef struct {
	Affine sum;
	bool narrow; /* It holds only for the low 32 bits. */
} Value;

Value value_of_symbol(guint32 symbol);
Value value_of_constant(guint64 constant);
bool value_is_constant(const Value *value);
bool value_equals(const Value *a, const Value *b);
/* In the low 32 bits at least. */
bool value_agrees(const Value *a, const Value *b);
/* Adds factor * term. False, with the sum unchanged, if that needs too many terms. */
bool value_add(Value *sum, const Value *term, guint64 factor);
guint64 value_factor(const Value *value, guint32 symbol);
