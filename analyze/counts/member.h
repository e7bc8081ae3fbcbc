/* analyze/counts/member.h
 *
 * The inside of an Estimate: what it knows of each function that takes part.
 */
#pragma once

#include "analyze/counts/estimate.h"
#include "analyze/counts/network.h"

#define NOT_A_BLOCK (G_MAXUINT - 1)

typedef struct {
	double steady;
	/* These three are as the registers show them. */
	double rate_variation;
	double trips_variation; /* Negative if unknown. */
	Measure timed;		/* Its iterations by its own rate. */
	double untimed_excess;	/* What a first solution found beyond those, as a part of them. */
	bool has_uneven_trips;	/* By any source. */
	bool calls_uneven_loop; /* One that has most of its time, and whose trips only bursts see.
				 */
	bool knows_inner_trips; /* Of a loop in it or in a callee that has most of its time. */
	bool was_never_skipped; /* In any burst. */
	LoopCounts counts;
} LoopFacts;

/* `census` is NULL for a function that takes no part. */
typedef struct {
	const FunctionCensus *census;
	const Function *code;
	GArray *avoided;     /* Edges, or NULL. */
	GArray *contested;   /* Those that only some samples found avoided, or NULL. */
	gint all_calls;	     /* A count of its own for the sum over every caller; or NO_INDEX. */
	GArray *call_shares; /* For calls.c; or NULL. */
	double *totals;	     /* For each block, or NULL. */
	LoopFacts *loops;
	Network network; /* Only where `needs_network`; otherwise its arrays are NULL. */
	bool needs_network;
	bool is_measured; /* Counts may spread from it. */
	bool is_summed;	  /* Its calls are the sum of those of its known callers. */
	guint leader;	  /* Towards that of the members that sums and ratios tie together. */
} Member;

struct Estimate {
	Member *members;
	guint member_count;
	Solver *solver;
};

static inline Member *member_find(const Estimate *estimate, guint function)
{
	return function < estimate->member_count && estimate->members[function].census
		       ? &estimate->members[function]
		       : NULL;
}

static inline Term member_block_term(const Member *member, guint block)
{
	return (Term){ member->needs_network ? member->network.blocks[block] : NO_INDEX, block };
}

static inline Term member_entries_term(const Member *member, guint loop)
{
	return (Term){ member->needs_network ? member->network.entries[loop] : NO_INDEX,
		       NOT_A_BLOCK };
}
