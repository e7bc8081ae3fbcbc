/* cli/view/job/ranks.h
 *
 * A view's time by process, and by the ranks of a parallel job.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	const ThreadRow *first; /* Its busiest thread, which gives its pid, name, host and rank. */
	guint thread_count;
	Tally self;
	Tally in_mpi; /* With stacks, all that MPI calls too. */
} GroupView;

/* Both hottest first; ranks by their time outside MPI, so the first is the slowest. Threads with
 * no rank are in none. */
GArray *groups_by_process(const View *view);
GArray *groups_by_rank(const View *view);

/* Whether each of the view's samples is in MPI, or in what MPI calls. The caller frees it. */
bool *ranks_find_mpi_samples(const View *view);

/* A loop's own time over the ranks. A rank that never ran it counts with 0. */
typedef struct {
	double least_seconds;
	double mean_seconds;
	double most_seconds;
	guint slowest_rank;
} RankSpread;

/* From each LoopView that has time of its own to its RankSpread; empty with fewer than 2 ranks. */
GHashTable *ranks_spread_loops(const View *view);
