/* analyze/statements/statement.h
 *
 * Ties each loop to the `for`, `while` or `do` that it came from. Debug information does not record
 * loops, so this goes by the lines of the branches that repeat and leave them. Compilers often
 * leave no instruction at all on a loop's own line, so the source has the last word where it is at
 * hand.
 */
#pragma once

#include "analyze/function.h"
#include "analyze/statements/outline.h"

/* What lies outside the function. */
typedef struct {
	void *context;
	/* NULL unless the file can be read, and is as it was compiled. */
	const Outline *(*find_outline)(void *context, const char *path);
	/* The last line before `line` of a statement that has no code, and whose body starts at an
	 * address; or 0. */
	guint (*find_opening)(void *context, ElfVaddr address, const char *path, guint line);
} StatementEvidence;

/* Sets `statement`, `first_line` and `last_line` in a function that has its loops and lines. */
void statements_find(Function *function, const StatementEvidence *evidence);
