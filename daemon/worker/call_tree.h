/* daemon/worker/call_tree.h
 *
 * Adds stacks to the profile's tree of frames. The tree has a limit, past which the callers that it
 * does not have yet are folded into one frame.
 */
#pragma once

#include "daemon/worker/resolver.h"
#include "daemon/worker/stacks.h"

typedef struct CallTree CallTree;

/* Borrows both. */
CallTree *call_tree_create(ProfileWriter *writer, Resolver *resolver);
void call_tree_destroy(CallTree *tree);

/* The frame that called the sampled code; for a sample in the kernel, the user code beneath it. */
guint call_tree_add(CallTree *tree, const SampleRecord *sample, GArray *space, const Stack *stack);

/* The root for samples whose stacks are dropped whole. */
guint call_tree_folded_root(CallTree *tree);

/* Hands the writer the new frames. */
void call_tree_flush(CallTree *tree);
