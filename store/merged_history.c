#include "store/merged_history.h"

#include "base/clock.h"
#include "base/ids.h"
#include "store/series.h"

/* Longer times come only from damaged files. */
#define MAX_SECONDS 1e9

/* Pieces are kept apart until the earliest start is known: each shift blurs their buckets. */
typedef struct {
	guint row;
	gint64 started_us;
	double elapsed_seconds;
	Series series;
} Piece;

struct MergedHistory {
	Ids *row_ids;
	GArray *rows; /* HistoryRows, with no weights. */
	GArray *pieces;
};

MergedHistory *merged_history_create(void)
{
	MergedHistory *history = g_new(MergedHistory, 1);

	history->row_ids = ids_create();
	history->rows = g_array_new(FALSE, FALSE, sizeof(HistoryRow));
	history->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
	return history;
}

void merged_history_destroy(MergedHistory *history)
{
	g_array_unref(history->pieces);
	g_array_unref(history->rows);
	ids_destroy(history->row_ids);
	g_free(history);
}

void merged_history_add(MergedHistory *history, const Profile *part, const guint *functions)
{
	for (guint i = 0; i < part->history->len; i++) {
		const HistoryRow *own = &g_array_index(part->history, HistoryRow, i);
		HistoryRow row = { .function = NO_INDEX };
		Piece piece = { .started_us = part->session.started_us,
				.elapsed_seconds = part->session.elapsed_seconds };

		if (own->function != NO_INDEX)
			row = (HistoryRow){ (gint)functions[own->function], .loop = own->loop };
		if (ids_add(history->row_ids, (guint)row.function, row.loop, &piece.row))
			g_array_append_val(history->rows, row);
		if (series_decode(&piece.series, own->doublings, own->weights))
			g_array_append_val(history->pieces, piece);
	}
}

static guint64 seconds_ns(double seconds)
{
	return seconds > 0 ? (guint64)(MIN(seconds, MAX_SECONDS) * NS_PER_SECOND) : 0;
}

void merged_history_put(const MergedHistory *history, Profile *whole)
{
	g_autofree Series *sums = g_new0(Series, history->rows->len);

	for (guint i = 0; i < history->pieces->len; i++) {
		const Piece *piece = &g_array_index(history->pieces, Piece, i);
		double delay_us = (double)piece->started_us - (double)whole->session.started_us;

		series_add_later(&sums[piece->row], &piece->series,
				 seconds_ns(delay_us / G_USEC_PER_SEC),
				 seconds_ns(piece->elapsed_seconds));
	}
	for (guint i = 0; i < history->rows->len; i++) {
		HistoryRow row = g_array_index(history->rows, HistoryRow, i);

		row.doublings = sums[i].doublings;
		row.weights = series_encode(&sums[i]);
		g_array_append_val(whole->history, row);
	}
}
