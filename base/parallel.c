#include "base/parallel.h"

#include <sched.h>

#include "base/heap.h"

typedef struct {
	guint count;
	ParallelFunc *work;
	void *context;
	gint next_index;
	gint next_thread;
} Team;

static void *take_part(void *context)
{
	Team *team = context;
	guint thread = (guint)g_atomic_int_add(&team->next_thread, 1);

	heap_expect_bulk();
	for (guint index; (index = (guint)g_atomic_int_add(&team->next_index, 1)) < team->count;)
		team->work(index, thread, team->context);
	return NULL;
}

guint parallel_count_cpus(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (guint)CPU_COUNT(&allowed)
								    : g_get_num_processors();
}

void parallel_for(guint count, guint least_per_thread, ParallelFunc *work, void *context)
{
	Team team = { .count = count, .work = work, .context = context };
	GThread *others[PARALLEL_MAX_THREADS] = { 0 };
	guint wanted = MIN(count / least_per_thread, PARALLEL_MAX_THREADS);

	if (wanted > 1)
		wanted = MIN(wanted, parallel_count_cpus());
	/* One that cannot be started, as under a limit on processes, leaves its part to the rest.
	 */
	for (guint i = 1; i < wanted; i++)
		others[i] = g_thread_try_new(NULL, take_part, &team, NULL);
	take_part(&team);
	for (guint i = 1; i < wanted; i++)
		if (others[i])
			g_thread_join(others[i]);
}
