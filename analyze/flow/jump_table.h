/* analyze/flow/jump_table.h
 *
 * Finds where an indirect jump may go: the cases of a `switch`, the labels of a computed goto, or
 * out of the function.
 */
#pragma once

#include "analyze/flow/walk.h"

typedef struct JumpResolver JumpResolver;

JumpResolver *jump_resolver_create(Walk *walk);
void jump_resolver_destroy(JumpResolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JumpResolver, jump_resolver_destroy)

/* Returns an index into Walk.tables, to which it may add. Failing that, it returns NO_INDEX and
 * adds BLOCK_TAIL_CALLS or BLOCK_UNRESOLVED_JUMP to the flags. */
gint jump_resolver_resolve(JumpResolver *resolver, guint jump, guint32 *flags);
