/* analyze/counts/odometers/uneven.h
 *
 * Finds a register that a loop moves one way, by constants or bytes, but not by the same in each
 * iteration: the cursor of a decoder or a merge, or a counter that the compiler has shared between
 * two loops. It is an odometer once its mean pace has been measured.
 */
#pragma once

#include "analyze/function.h"

typedef struct {
	gint direction; /* 1 or -1; 0 if the loop has none. */
	guint cell;
	bool narrow;
} Uneven;

/* `excluded` has a bit for each register that may not be chosen. */
Uneven uneven_find(const Function *code, guint loop, guint32 excluded);
