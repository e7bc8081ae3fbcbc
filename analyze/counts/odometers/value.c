#include "analyze/counts/odometers/value.h"

Value value_of_symbol(guint32 symbol)
{
	return (Value){ .sum = { .symbols = { symbol }, .factors = { 1 } } };
}

Value value_of_constant(guint64 constant)
{
	return (Value){ .sum.constant = constant };
}

bool value_is_constant(const Value *value)
{
	return value->sum.symbols[0] == 0;
}

bool value_agrees(const Value *a, const Value *b)
{
	return a->sum.constant == b->sum.constant && affine_equal_terms(&a->sum, &b->sum);
}

bool value_equals(const Value *a, const Value *b)
{
	return a->narrow == b->narrow && value_agrees(a, b);
}

bool value_add(Value *sum, const Value *term, guint64 factor)
{
	if (!affine_add(&sum->sum, &term->sum, factor))
		return false;
	sum->narrow |= term->narrow;
	return true;
}

guint64 value_factor(const Value *value, guint32 symbol)
{
	for (guint i = 0; i < AFFINE_MAX_TERMS; i++)
		if (value->sum.symbols[i] == symbol)
			return value->sum.factors[i];
	return 0;
}
