#include "cli/view/loop/history.h"

#include "base/clock.h"

/* A Series for each LoopView that has rows; the whole job's is under NULL. */
static GHashTable *sum_rows(const View *view, guint *doublings)
{
	GHashTable *sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < view->profile->history->len; i++) {
		const HistoryRow *row = &g_array_index(view->profile->history, HistoryRow, i);
		LoopView *loop = row->function == NO_INDEX
					 ? NULL
					 : &view->all_functions[row->function].loops[row->loop];
		Series part;

		if (!g_hash_table_contains(sums, loop))
			g_hash_table_insert(sums, loop, g_new0(Series, 1));
		series_decode(&part, row->doublings, row->weights);
		series_add_series(g_hash_table_lookup(sums, loop), &part);
		*doublings = MAX(*doublings, row->doublings);
	}
	return sums;
}

static void add_loop(HistoryView *history, const LoopView *loop, Series *own, const Series *whole)
{
	LoopHistory entry = { .loop = loop };

	series_widen(own, whole->doublings);
	for (guint i = 0; i < history->bucket_count; i++)
		if (whole->weights[i])
			entry.shares[i] =
				MIN((double)own->weights[i] / (double)whole->weights[i], 1);
	g_array_append_val(history->loops, entry);
}

HistoryView *history_view_create(const View *view)
{
	guint doublings = 0;
	g_autoptr(GHashTable) sums = sum_rows(view, &doublings);
	Series *whole = g_hash_table_lookup(sums, NULL);

	if (!whole || view_filter_is_set(view->filter))
		return NULL;
	HistoryView *history = g_new0(HistoryView, 1);

	series_widen(whole, doublings);
	history->bucket_seconds = (double)series_width_ns(whole) / NS_PER_SECOND;
	history->loops = g_array_new(FALSE, FALSE, sizeof(LoopHistory));
	for (guint i = 0; i < SERIES_BUCKETS; i++) {
		history->cpu_seconds[i] = view_seconds(view, view->total) *
					  view_share(view, (Tally){ .weight = whole->weights[i] });
		if (whole->weights[i])
			history->bucket_count = i + 1;
	}
	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);
		Series *own = g_hash_table_lookup(sums, loop);

		if (own)
			add_loop(history, loop, own, whole);
	}
	return history;
}

void history_view_destroy(HistoryView *history)
{
	if (!history)
		return;
	g_array_unref(history->loops);
	g_free(history);
}

const double *history_view_shares(const HistoryView *history, const LoopView *loop)
{
	for (guint i = 0; i < history->loops->len; i++)
		if (g_array_index(history->loops, LoopHistory, i).loop == loop)
			return g_array_index(history->loops, LoopHistory, i).shares;
	return NULL;
}
