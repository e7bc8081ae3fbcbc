/* analyze/affine.h
 *
 * An integer as a constant plus multiples of a few unknown values, each named by a symbol from 1.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define AFFINE_MAX_TERMS 4

/* Terms are sorted by symbol, and unused ones are zeros. Arithmetic wraps, as the CPU's does. */
typedef struct {
	guint64 constant;
	guint64 factors[AFFINE_MAX_TERMS];
	guint32 symbols[AFFINE_MAX_TERMS];
} Affine;

Affine affine_of_symbol(guint32 symbol);

/* These two ignore the constant. They take pointers to Affines, and suit a GHashTable. */
guint affine_hash_terms(gconstpointer affine);
gboolean affine_equal_terms(gconstpointer a, gconstpointer b);

/* Adds factor * term. False, with the sum unchanged, if that needs too many terms. */
bool affine_add(Affine *sum, const Affine *term, guint64 factor);
