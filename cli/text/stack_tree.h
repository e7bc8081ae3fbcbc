/* cli/text/stack_tree.h
 *
 * A call tree as text, pruned to its hottest frames. It indents only where it branches, so that a
 * deep one still fits.
 */
#pragma once

#include "cli/text/page.h"
#include "cli/view/stacks/tree.h"

typedef struct {
	bool shows_callers; /* The tree is upside down. */
	bool expands;	    /* Frames that only pass their time on get a row each too. */
} StackTreeLook;

void stack_tree_print(const Page *page, const StackTree *tree, StackTreeLook look);
