/* analyze/advice/build.h
 *
 * How a function was compiled, as far as its debug info says. gcc records its options there;
 * clang does so only with -grecord-command-line.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	COMPILER_UNKNOWN,
	COMPILER_GCC,
	COMPILER_CLANG,
	COMPILER_ASSEMBLER,
	COMPILER_OTHER, /* One that does not take gcc's options, such as Rust's or Go's. */
} Compiler;

typedef struct {
	Compiler compiler;
	bool is_fortran;
	bool is_rust;
	bool is_go;
	bool has_options;    /* Without them, the rest is not set. */
	char level[8];	     /* "-O2" */
	bool is_unoptimized; /* -O0 or -Og */
	bool is_below_o2;    /* Those, and -O1 */
	bool vectorizes;     /* It vectorizes loops of any trip count. */
	bool targets_cpu;    /* It may use more than the first x86-64's instructions. */
	bool reassociates;
	bool ignores_traps; /* It may do floating-point work that the source skips. */
} Build;

/* `producer` is DW_AT_producer, or NULL. */
Build build_parse(const char *producer);
