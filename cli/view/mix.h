/* cli/view/mix.h
 *
 * The instruction mix of a view: of the blocks that have a count, by function and by thread; and of
 * the rest, by time.
 */
#pragma once

#include "analyze/mix/mix.h"
#include "cli/view/view.h"

typedef struct {
	const FunctionView *function;
	const Block *block;
	guint64 executions;
} CountedBlock;

static inline guint64 counted_block_instructions(const CountedBlock *counted)
{
	return counted->executions * counted->block->instruction_count;
}

typedef struct {
	const FunctionView *function;
	Mix *mix;
} FunctionMix;

typedef struct {
	const ThreadView *thread; /* NULL for all. */
	GArray *blocks;		  /* CountedBlock, most instructions first, as are the functions. */
	GArray *functions;	  /* FunctionMix. */
	Mix *mix;
} MixTables;

/* A function's calls in these tables' thread, in proportion to its instructions there. */
double function_mix_calls(const FunctionMix *own, const MixTables *all);

typedef struct {
	Tally covered; /* The time of the blocks that have a count. */
	Measure instructions;
	MixTables all;
	/* The blocks that have none. Its counts are weights: each block's, spread over its
	 * instructions. */
	Mix *by_time;
} MixView;

/* Of these FunctionViews, or for NULL of all. */
MixView *mix_view_create(const View *view, const GPtrArray *functions);
void mix_view_destroy(MixView *mix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MixView, mix_view_destroy)

/* MixTables for each thread, which add up to `all`. A block's count is shared among the threads as
 * the time of its loop is; where the counts are exact, as its own instructions are. */
GArray *mix_view_split(const MixView *mix, const View *view);
