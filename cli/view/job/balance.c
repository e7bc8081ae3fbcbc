#include "cli/view/job/balance.h"

#include <math.h>

#include "analyze/advice/build.h"
#include "cli/view/job/ranks.h"
#include "cli/view/stacks/library.h"

/* Of a thread's time, in the shared function. */
#define LEAST_SHARED_FRACTION 0.05
/* Of the longest thread's time, in OpenMP or MPI. A runtime's own helpers have far less. */
#define LEAST_WAITING_FRACTION 0.25
#define LEAST_UNEVEN_RATIO 1.15
#define NOISE_DEVIATIONS 4
/* Threads that keep fewer CPUs busy than this may have run one after another. */
#define LEAST_CPUS_OF_A_TEAM 1.05

typedef struct {
	Tally work;
	guint64 shared_samples;
	guint64 waiting_samples;
} Load;

static const FunctionView *find_shared_function(const View *view, const TimeCategory *categories)
{
	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		TimeCategory category = categories[function - view->all_functions];

		/* Unrelated threads have the system in common too. */
		if (category_is_tunable(category) || category == CATEGORY_MATH)
			return function;
	}
	return NULL;
}

static bool has_ranks(const View *view)
{
	for (guint i = 0; i < view->threads->len; i++)
		if (((const ThreadView *)view->threads->pdata[i])->row->rank_number)
			return true;
	return false;
}

/* Go's scheduler moves work from thread to thread, so a thread's time is no one task's. */
static bool moves_work(const FunctionView *function)
{
	return function && build_parse(function->code->producer).is_go;
}

static Load *sum_loads(const View *view)
{
	const Profile *profile = view->profile;
	g_autofree TimeCategory *categories = g_new0(TimeCategory, view->function_count);
	Load *loads = g_new0(Load, profile->threads->len);

	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		categories[function - view->all_functions] = category_of(function);
	}
	const FunctionView *hottest = find_shared_function(view, categories);
	const FunctionView *shared = moves_work(hottest) ? NULL : hottest;
	g_autofree bool *in_mpi = has_ranks(view) ? ranks_find_mpi_samples(view) : NULL;

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);
		TimeCategory category =
			in_mpi && in_mpi[i] ? CATEGORY_MPI
					    : categories[sample->function - view->all_functions];
		Load *load = &loads[sample->thread];

		if (sample->function == shared)
			load->shared_samples += sample->self.samples;
		if (library_is_waiting(category))
			load->waiting_samples += sample->self.samples;
		if (!category_is_parallel_runtime(category))
			tally_add(&load->work, sample->self);
	}
	return loads;
}

static bool is_in_team(const View *view, const ThreadView *thread, const Load *load)
{
	const ThreadView *longest = g_ptr_array_index(view->threads, 0);

	return thread->row->tid && ((double)load->shared_samples >=
					    LEAST_SHARED_FRACTION * (double)thread->self.samples ||
				    (double)load->waiting_samples >=
					    LEAST_WAITING_FRACTION * (double)longest->self.samples);
}

Balance balance_of(const View *view)
{
	Balance balance = { .least_work_seconds = INFINITY };
	Tally work = { 0 };
	double longest_seconds = 0;
	double all_seconds = 0;
	bool cooperate = false; /* They are ranks, or wait for each other. */

	if (view->threads->len < 2)
		return (Balance){ .thread_count = view->threads->len };
	g_autofree Load *loads = sum_loads(view);

	for (guint i = 0; i < view->threads->len; i++) {
		const ThreadView *thread = g_ptr_array_index(view->threads, i);
		const Load *load = &loads[thread - view->all_threads];
		double seconds = view_seconds(view, load->work);

		if (!is_in_team(view, thread, load))
			continue;
		balance.thread_count++;
		cooperate |= thread->row->rank_number || load->waiting_samples;
		all_seconds += view_seconds(view, thread->self);
		tally_add(&work, load->work);
		longest_seconds = MAX(longest_seconds, view_seconds(view, thread->self));
		balance.least_work_seconds = MIN(balance.least_work_seconds, seconds);
		if (seconds > balance.most_work_seconds) {
			balance.most_work_seconds = seconds;
			balance.busiest = thread;
		}
	}
	bool took_turns =
		!cooperate && all_seconds < LEAST_CPUS_OF_A_TEAM * view->session->elapsed_seconds;

	if (balance.thread_count < 2 || !balance.busiest || took_turns)
		return (Balance){ .thread_count = 1 };
	balance.mean_work_seconds = view_seconds(view, work) / balance.thread_count;
	balance.perfect_runtime_gain = longest_seconds / balance.most_work_seconds;
	balance.perfect_balance_gain = longest_seconds / balance.mean_work_seconds;

	double noise = NOISE_DEVIATIONS / sqrt((double)work.samples / balance.thread_count);

	balance.is_uneven = balance.most_work_seconds / balance.mean_work_seconds >=
			    MAX(LEAST_UNEVEN_RATIO, 1 + noise);
	return balance;
}
