/* cli/view/loop/history.h
 *
 * How the hot loops' shares changed while the job ran. It is by where samples landed, so around a
 * short loop it can differ a little from `self`, which is charged to the instruction before.
 */
#pragma once

#include "cli/view/view.h"
#include "store/series.h"

typedef struct {
	const LoopView *loop;
	double shares[SERIES_BUCKETS]; /* Its own blocks' part of each bucket; 0 in an empty one. */
} LoopHistory;

typedef struct {
	guint bucket_count;
	double bucket_seconds; /* The last may be shorter. */
	double cpu_seconds[SERIES_BUCKETS];
	GArray *loops; /* LoopHistory, hottest first, of those that the profile followed. */
} HistoryView;

/* NULL if the profile has none, or the view is of one thread: it is kept for all together. */
HistoryView *history_view_create(const View *view);
void history_view_destroy(HistoryView *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HistoryView, history_view_destroy)

/* NULL if the profile did not follow the loop. */
const double *history_view_shares(const HistoryView *history, const LoopView *loop);
