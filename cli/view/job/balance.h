/* cli/view/job/balance.h
 *
 * How evenly the threads or ranks of a job share its work. The team is the threads that run the
 * hottest function, or wait in OpenMP or MPI; a logger or an idle main thread is no part of it.
 * Threads that took turns are no team.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	guint thread_count; /* In the team. With fewer than 2, the rest is not set. */
	const ThreadView *busiest;
	/* Work is the time outside MPI, OpenMP and pthreads. */
	double most_work_seconds;
	double mean_work_seconds;
	double least_work_seconds;

	/* The longest thread's time over the most work, and over the mean work. */
	double perfect_runtime_gain;
	double perfect_balance_gain;
	/* The threads differ by more than sampling explains. */
	bool is_uneven;
} Balance;

Balance balance_of(const View *view);
