/* base/parallel.h
 *
 * Shares out independent pieces of work among a few threads.
 */
#pragma once

#include <glib.h>

/* With more, the work that is not shared would hide the gain. */
#define PARALLEL_MAX_THREADS 8

/* No two calls with the same `thread`, which is below PARALLEL_MAX_THREADS, run at once. */
typedef void ParallelFunc(guint index, guint thread, void *context);

/* Returns once `work` has been called for each index below `count`. A thread is started only for
 * each `least_per_thread` of them, and the caller's is one. */
void parallel_for(guint count, guint least_per_thread, ParallelFunc *work, void *context);

/* Those that this process may run on, which in a batch job are few of the machine's. */
guint parallel_count_cpus(void);
