#include "base/parallel.h"

#include <criterion/criterion.h>
#include <sched.h>

#define COUNT 10000

typedef struct {
	guint visits[COUNT];
	guint64 sums[PARALLEL_MAX_THREADS];
} Tally;

static void visit(guint index, guint thread, void *context)
{
	Tally *tally = context;

	tally->visits[index]++;
	tally->sums[thread] += index;
}

Test(parallel, each_index_comes_once_and_a_thread_keeps_its_own_slot)
{
	g_autofree Tally *tally = g_new0(Tally, 1);
	guint64 sum = 0;
	guint once = 0;

	parallel_for(0, 1, visit, tally);
	parallel_for(COUNT, 1, visit, tally);
	for (guint i = 0; i < COUNT; i++)
		once += tally->visits[i] == 1;
	for (guint i = 0; i < PARALLEL_MAX_THREADS; i++)
		sum += tally->sums[i];
	cr_expect_eq(once, COUNT);
	cr_expect_eq(sum, (guint64)COUNT * (COUNT - 1) / 2);
}

Test(parallel, a_process_that_is_bound_to_one_cpu_starts_no_thread)
{
	g_autofree Tally *tally = g_new0(Tally, 1);
	cpu_set_t one = { 0 };

	CPU_SET(sched_getcpu(), &one);
	cr_assert_eq(sched_setaffinity(0, sizeof(one), &one), 0);
	parallel_for(COUNT, 1, visit, tally);
	cr_expect_eq(parallel_count_cpus(), 1);
	cr_expect_eq(tally->sums[0], (guint64)COUNT * (COUNT - 1) / 2);
}
