/* analyze/statements/tokens.h
 *
 * Cuts C, C++, Rust or Go into words and signs, and pairs its brackets. Comments, literals and
 * preprocessor lines leave no token.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	DIALECT_C, /* And C++. */
	DIALECT_RUST,
	DIALECT_GO,
} Dialect;

typedef struct {
	const char *text; /* Into the source. */
	guint size_bytes;
	guint line;
	guint directive_line; /* Of an OpenMP directive for loops just before it, or 0. */
	guint last;	      /* For an opening bracket, the index of its partner; else its own. */
} Token;

/* The Tokens of a text with LF line ends. The last is empty. */
GArray *tokens_read(const char *text, Dialect dialect);
