/* A job's phases show in its history, in their order. */
#include "cli/view/loop/history.h"

#include <criterion/criterion.h>

#include "cli/options/view_options.h"
#include "tests/support/puppet.h"

TestSuite(history, .init = puppet_prepare, .fini = scratch_leave);

typedef struct {
	double cpu_seconds;
	guint first, last; /* The buckets in which it has time. */
} Phase;

static Phase find_phase(const HistoryView *history, const char *function)
{
	Phase phase = { .first = SERIES_BUCKETS };

	for (guint i = 0; i < history->loops->len; i++) {
		const LoopHistory *entry = &g_array_index(history->loops, LoopHistory, i);

		for (guint at = 0; at < history->bucket_count; at++) {
			if (!g_str_equal(entry->loop->function->name, function) ||
			    entry->shares[at] == 0)
				continue;
			phase.cpu_seconds += entry->shares[at] * history->cpu_seconds[at];
			phase.first = MIN(phase.first, at);
			phase.last = MAX(phase.last, at);
		}
	}
	return phase;
}

Test(history, each_phase_has_its_time_and_its_place)
{
	shell("printf 'spin alpha 600\\nspin beta 300\\n' | perfd record -F 2000 -o p -- ./puppet");

	g_autoptr(View) view = view_options_open(&(ViewOptions){ .input = "./p" }, NULL);
	g_autoptr(HistoryView) history = history_view_create(view);
	cr_assert(history);

	Phase alpha = find_phase(history, "alpha");
	Phase beta = find_phase(history, "beta");
	double total_seconds = view_seconds(view, view->total);

	cr_expect_float_eq(alpha.cpu_seconds / total_seconds, 2.0 / 3, 0.1);
	cr_expect_float_eq(beta.cpu_seconds / total_seconds, 1.0 / 3, 0.1);
	cr_expect_lt(alpha.first, beta.first);
	cr_expect_leq(alpha.last, beta.first);
}
