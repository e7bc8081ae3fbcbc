/* analyze/counts/odometers/uneven.h
 *
 * Finds a register or stack slot that a loop moves one way, by small steps, but not by the same in
 * each iteration: the cursor of a decoder or a merge, or a counter that the compiler has shared
 * between two loops. It is an odometer once its mean pace has been measured.
 */
#pragma once

#include "analyze/counts/odometers/dataflow.h"
#include "analyze/counts/odometers/recipe.h"

typedef struct {
	gint direction; /* 1 or -1; 0 if the loop has none. */
	guint cell;
	bool narrow;
	Ingredient at_header;
	bool is_scouted; /* It was seen to move, and is taken to be in that place throughout. */
} Uneven;

/* `excluded` has a bit for each cell that may not be chosen. */
Uneven uneven_find(const Dataflow *dataflow, guint loop, CellSet excluded);
