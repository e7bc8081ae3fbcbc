/* symbolize/demangle.h
 *
 * Turns a symbol's name into the one that its programmer wrote. The compiler's copies of a
 * function keep a suffix that tells them apart, and what cannot be demangled is returned whole.
 */
#pragma once

#include <stdbool.h>

typedef struct {
	bool is_fortran;	   /* Only then is a trailing underscore the compiler's. */
	const char *source_name;   /* From DWARF, or NULL. */
	const char *openmp_parent; /* Demangled, for a region whose symbol does not name it. */
} DemangleHints;

/* `hints` may be NULL. */
char *demangle(const char *symbol, const DemangleHints *hints);

/* Whether this is an OpenMP region that clang before 17 named without its parent. */
bool demangle_needs_openmp_parent(const char *symbol);
