/* daemon/worker/counts/lists.h
 *
 * Counts the links between two nodes of a list in a job's memory. It remembers the way between
 * landmarks for as long as spot checks show the list unchanged, so later walks cost little.
 */
#pragma once

#include "analyze/counts/odometers/chain.h"
#include "base/fd.h"

typedef struct Lists Lists;

Lists *lists_create(void);
void lists_destroy(Lists *lists);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lists, lists_destroy)

/* Takes the descriptor. It replaces that of any other process. */
void lists_take_memory(Lists *lists, guint pid, Fd memory);
bool lists_can_read(const Lists *lists, guint pid);
bool lists_want_memory(const Lists *lists, guint pid);

typedef enum {
	WALK_ARRIVED,
	WALK_PASSED_END, /* Or it met a node that cannot be read. */
	WALK_TOO_DEAR,
} WalkOutcome;

typedef struct {
	WalkOutcome outcome;
	guint64 links; /* As far as it went. */
	guint64 steps; /* What that took. */
	guint64 cost_ns;
} ListWalk;

typedef struct {
	guint pid;
	Links links;
	guint64 from;
	guint64 to;
} Trail;

ListWalk lists_walk(Lists *lists, const Trail *trail, guint64 most_links);

/* Walks use up credit. Without any, those that can be done without should wait. */
void lists_earn(Lists *lists, double credit_ns);
bool lists_have_credit(const Lists *lists);
bool lists_have_spare_credit(const Lists *lists);
/* The CPU time of the walks since the last call. What their own credit has covered counts only up
 * to `most_saved_ns`: bursts, which share that credit, could not have kept more of it. */
guint64 lists_take_cost_ns(Lists *lists, double most_saved_ns);
/* The time of all walks that has not been given out that way. */
guint64 lists_untaken_cost_ns(const Lists *lists);
