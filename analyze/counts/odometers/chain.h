/* analyze/counts/odometers/chain.h
 *
 * Finds the cursor of a loop that walks a list: each iteration loads it from an address that it
 * gives itself, as in `node = node->next` or `i = next[i]`.
 */
#pragma once

#include "analyze/counts/odometers/dataflow.h"
#include "analyze/counts/odometers/recipe.h"

/* The next cursor is `size_bytes` at `base` plus `factor` times this one. */
typedef struct {
	guint size_bytes; /* 0 if the loop has none. */
	guint cell;
	Value here; /* When an iteration begins, and */
	Value next; /* when it ends. */
	Value base;
	guint64 factor;
	Value end; /* What it equals at the end of the list; or all ones. */
	bool has_start;
	Value start;
} Chain;

Chain chain_find(Dataflow *dataflow, guint loop);

/* The same in numbers, for one run. */
typedef struct {
	guint64 base;
	guint64 factor;
	guint64 end;
	guint size_bytes; /* 0 if they are not known. */
} Links;

typedef struct {
	Recipe base;
	Recipe end;
} LinksRecipe;

LinksRecipe chain_solve(const Chain *chain, const Equations *equations);
Links chain_read(const Chain *chain, const LinksRecipe *recipe, const FrameState *frame);
