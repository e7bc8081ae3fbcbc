#include "analyze/affine.h"

#include <string.h>

guint affine_hash_terms(gconstpointer affine)
{
	const Affine *value = affine;
	guint hash = 0;

	for (guint i = 0; i < AFFINE_MAX_TERMS; i++)
		hash = hash * 8191 + value->symbols[i] * 31 + (guint)value->factors[i];
	return hash;
}

gboolean affine_equal_terms(gconstpointer a, gconstpointer b)
{
	const Affine *left = a, *right = b;

	return !memcmp(left->symbols, right->symbols, sizeof(left->symbols)) &&
	       !memcmp(left->factors, right->factors, sizeof(left->factors));
}

static guint32 symbol_or_end(const Affine *value, guint term)
{
	return term < AFFINE_MAX_TERMS && value->symbols[term] ? value->symbols[term] : G_MAXUINT32;
}

bool affine_add(Affine *sum, const Affine *term, guint64 factor)
{
	Affine result = { .constant = sum->constant + factor * term->constant };
	guint count = 0;

	for (guint i = 0, j = 0;;) {
		guint32 left = symbol_or_end(sum, i), right = symbol_or_end(term, j);
		guint32 symbol = MIN(left, right);

		if (symbol == G_MAXUINT32)
			break;

		guint64 total = (left == symbol ? sum->factors[i++] : 0) +
				(right == symbol ? factor * term->factors[j++] : 0);

		if (!total)
			continue;
		if (count == AFFINE_MAX_TERMS)
			return false;
		result.symbols[count] = symbol;
		result.factors[count++] = total;
	}
	*sum = result;
	return true;
}

Affine affine_of_symbol(guint32 symbol)
{
	return (Affine){ .symbols = { symbol }, .factors = { 1 } };
}
