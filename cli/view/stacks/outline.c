#include "cli/view/stacks/outline.h"

#include "cli/view/stacks/library.h"

#define MAX_DRIVING_LOOPS 4
#define LEAST_CALLEES_SHARE 0.10
#define LEAST_LIBRARY_SHARE 0.05
/* Of a loop's total: with this much in the next such loop, it is only the way there. */
#define PASSED_ON 0.97

GPtrArray *outline_list_work_loops(const View *view)
{
	GPtrArray *loops = g_ptr_array_new();

	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = view->loops->pdata[i];

		if (loop->nest.samples && !library_is_waiting(category_of(loop->function)))
			g_ptr_array_add(loops, view->loops->pdata[i]);
	}
	return loops;
}

/* A loop with a source line tells more than one without. */
static gint compare_drivers(gconstpointer a, gconstpointer b)
{
	const LoopView *left = *(const LoopView *const *)a;
	const LoopView *right = *(const LoopView *const *)b;

	if (!left->line != !right->line)
		return left->line ? -1 : 1;
	return tally_compare(left->total, right->total) ?: tally_compare(right->nest, left->nest);
}

/* A loop over a program's inputs or commands mostly runs once, and tells nothing. Two loops
 * that each have over half of the time must hold each other. */
static void drop_wrappers(const View *view, GPtrArray *loops)
{
	for (guint i = 0; i + 1 < loops->len;) {
		const LoopView *outer = loops->pdata[i];
		const LoopView *next = loops->pdata[i + 1];

		if (!outer->line == !next->line && view_share(view, next->total) > 0.5 &&
		    (double)next->total.weight >= PASSED_ON * (double)outer->total.weight)
			g_ptr_array_remove_index(loops, i);
		else
			i++;
	}
}

static double share_of_callees(const View *view, const LoopView *loop)
{
	return view_share(view, loop->total) - view_share(view, loop->nest);
}

/* Such a loop is shown anyway, as the way to the one that makes the calls. */
static bool calls_through_inner_loop(const View *view, const LoopView *loop)
{
	double least = MAX(LEAST_CALLEES_SHARE, share_of_callees(view, loop) / 2);

	for (guint i = 0; i < loop->function->code->loops->len; i++)
		if (loop->function->loops[i].parent == loop &&
		    share_of_callees(view, &loop->function->loops[i]) >= least)
			return true;
	return false;
}

GPtrArray *outline_find_driving_loops(const View *view)
{
	const GPtrArray *calls = view->stacks.library_calls;
	GPtrArray *loops = g_ptr_array_new();

	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = view->loops->pdata[i];

		if (share_of_callees(view, loop) >= LEAST_CALLEES_SHARE &&
		    !calls_through_inner_loop(view, loop) &&
		    category_is_tunable(category_of(loop->function)))
			g_ptr_array_add(loops, view->loops->pdata[i]);
	}
	g_ptr_array_sort(loops, compare_drivers);
	drop_wrappers(view, loops);
	g_ptr_array_set_size(loops, (gint)MIN(loops->len, MAX_DRIVING_LOOPS));
	for (guint i = 0; i < calls->len; i++) {
		const LibraryCall *call = calls->pdata[i];

		if (call->loop && view_share(view, call->time) >= LEAST_LIBRARY_SHARE &&
		    !g_ptr_array_find(loops, call->loop, NULL))
			g_ptr_array_add(loops, (gpointer)call->loop);
	}
	return loops;
}
