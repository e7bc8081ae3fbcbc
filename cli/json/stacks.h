/* cli/json/stacks.h
 *
 * What call stacks add to the JSON; docs/stacks.md lists the members.
 */
#pragma once

#include "cli/json/value.h"
#include "cli/view/stacks/tree.h"

/* Adds `stacks`, `library_calls` and `waits` to a document. */
void json_put_stack_sums(json_t *document, const View *view);

/* A list in preorder, since a stack may be deeper than a JSON parser can nest. */
json_t *json_from_stack_tree(const View *view, const StackTree *tree);
/* The same, without the frames whose total is below a share. */
json_t *json_from_hot_stacks(const View *view, const StackTree *tree, double least_share);
