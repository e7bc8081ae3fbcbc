/* cli/view/stacks/tree.h
 *
 * The call tree, in which loops and inlined calls are frames too:
 * `main > loop main.c:88 > solve > loop solver.c:40 > exp`. All threads share it.
 */
#pragma once

#include "cli/view/stacks/steps.h"

typedef struct StackNode StackNode;

struct StackNode {
	StackStep step;
	guint id; /* Its index in the tree's `nodes`. */
	guint depth;
	bool recurs; /* Calls of it from below were folded into it. */
	Tally self;
	Tally total;
	StackNode *parent;
	StackNode *first_child; /* Hottest first. */
	StackNode *next_sibling;
};

typedef struct {
	StackNode *root;  /* Stands for no frame. Its children are the stacks' first frames. */
	GPtrArray *nodes; /* The root first, and each before its children. */
} StackTree;

/* With `folds_recursion`, a stack that comes back to a function goes on from its first frame, so
 * that `a > b > a > c` counts as `a > c`. The tree borrows the view. */
StackTree *stack_tree_create(const View *view, bool folds_recursion);

/* The tree upside down, from the functions or inlined calls that a user means by a name: a node's
 * children are its callers, and its `total` is the time of the named code that came that way. A
 * recursion counts for the caller that began it. NULL, with the error, if nothing has the name. */
StackTree *stack_tree_create_callers(const View *view, const char *name, bool folds_recursion,
				     GError **error);

void stack_tree_destroy(StackTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTree, stack_tree_destroy)

/* The node after this one in preorder, or NULL. */
const StackNode *stack_node_next(const StackNode *node);
