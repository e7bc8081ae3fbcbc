/* analyze/statements/outline.h
 *
 * Where the loops of one source file start and end. It reads C, C++, Rust and Fortran just well
 * enough for that, without a preprocessor, and any text gives some outline.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Outline Outline;

typedef struct {
	guint first_line; /* That of its OpenMP directive, if it has one. */
	guint line;	  /* That of its keyword, or of the label that a `goto` leads back to. */
	guint test_line;  /* The last of its head; in `do ... while`, that of the `while`. */
	guint last_line;
	bool tests_last;
	gint parent; /* For outline_get. */
} SourceLoop;

/* The path tells the language. */
Outline *outline_create(const char *path, const char *text, gsize size_bytes);
void outline_destroy(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_destroy)

/* Whether a plain assignment can be a loop, as in Fortran. */
bool outline_has_array_syntax(const Outline *outline);
/* Loops are in the order of their starts. NULL outside their range. */
const SourceLoop *outline_get(const Outline *outline, gint index);
/* The innermost loop that holds a line, or NULL. */
const SourceLoop *outline_find(const Outline *outline, guint line);

static inline bool source_loop_holds(const SourceLoop *loop, guint line)
{
	return loop->first_line <= line && line <= loop->last_line;
}

/* Whether the line belongs to the loop's directive, head or test, rather than to its body. */
static inline bool source_loop_steers(const SourceLoop *loop, guint line)
{
	if (loop->tests_last)
		return line == loop->line || (loop->test_line <= line && line <= loop->last_line);
	return loop->first_line <= line && line <= loop->test_line;
}

static inline bool source_loop_is_directed(const SourceLoop *loop)
{
	return loop->first_line < loop->line;
}
