/* The data of the page's charts: shares over time and across threads, and the roofline. */
#include "cli/export/html/data.h"
#include "cli/json/paths.h"
#include "cli/view/loop/history.h"
#include "cli/view/loop/roofline.h"
#include "cli/view/loop/thread_shares.h"

#define MAX_LOOPS 20
#define LEAST_SHARE 0.001
#define MAX_THREADS 256

static json_t *convert_figures(const double *figures, guint count)
{
	json_t *list = json_array();

	for (guint i = 0; i < count; i++)
		json_array_append_new(list, json_from_figure(figures[i]));
	return list;
}

static json_t *convert_series(const LoopView *loop, const double *shares, guint count)
{
	return json_pack("{so so}", "loop", json_from_loop_id(loop), "shares",
			 convert_figures(shares, count));
}

json_t *html_convert_time(const View *view)
{
	g_autoptr(HistoryView) history = history_view_create(view);

	if (!history)
		return json_null();
	json_t *loops = json_array();

	for (guint i = 0; i < MIN(history->loops->len, MAX_LOOPS); i++) {
		const LoopHistory *entry = &g_array_index(history->loops, LoopHistory, i);

		json_array_append_new(
			loops, convert_series(entry->loop, entry->shares, history->bucket_count));
	}
	return json_pack("{sf so so}", "bucket_seconds", history->bucket_seconds, "cpu_seconds",
			 convert_figures(history->cpu_seconds, history->bucket_count), "loops",
			 loops);
}

json_t *html_convert_threads(const View *view)
{
	const ThreadView *const *threads = (const ThreadView *const *)view->threads->pdata;
	guint count = MIN(view->threads->len, MAX_THREADS);
	double figures[MAX_THREADS];
	json_t *loops = json_array();

	for (guint i = 0; i < MIN(view->loops->len, MAX_LOOPS); i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		if (view_share(view, loop->self) < LEAST_SHARE)
			break;
		g_autofree Tally *times = thread_shares_of_loop(view, loop);

		for (guint j = 0; j < count; j++)
			figures[j] = thread_shares_fraction(view, times, threads[j]);
		json_array_append_new(loops, convert_series(loop, figures, count));
	}
	for (guint i = 0; i < count; i++)
		figures[i] = view_seconds(view, threads[i]->self);
	return json_pack("{so so}", "cpu_seconds", convert_figures(figures, count), "loops", loops);
}

static json_t *convert_points(const View *view)
{
	g_autoptr(GArray) points = roofline_list_points(view);
	json_t *list = json_array();

	for (guint i = 0; i < points->len; i++) {
		const RooflinePoint *point = &g_array_index(points, RooflinePoint, i);

		json_array_append_new(
			list, json_pack("{so sf so so}", "loop", json_from_loop_id(point->loop),
					"intensity", point->flop_per_byte, "gflops",
					json_from_measure(point->gflop_per_second), "gigabytes",
					json_from_measure(point->gb_per_second)));
	}
	return list;
}

json_t *html_convert_roofline(const View *view)
{
	g_autoptr(GArray) ceilings = roofline_list_ceilings(view);
	json_t *list = json_array();

	for (guint i = 0; i < ceilings->len; i++) {
		const Ceiling *ceiling = &g_array_index(ceilings, Ceiling, i);

		json_array_append_new(list,
				      json_pack("{ss so sb ss}", "name", ceiling->name, "value",
						json_from_figure(ceiling->value), "is_bandwidth",
						ceiling->is_bandwidth, "origin", ceiling->origin));
	}
	return json_pack("{so so}", "ceilings", list, "points", convert_points(view));
}
