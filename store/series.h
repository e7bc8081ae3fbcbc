/* store/series.h
 *
 * Weight over time, in a fixed number of buckets. When the run outgrows them, neighbours are joined
 * and the width doubles, so a day takes the same room as a second.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SERIES_BUCKETS 32
#define SERIES_FIRST_WIDTH_NS G_GUINT64_CONSTANT(125000000)
/* Buckets that wide span more than a century. */
#define SERIES_MAX_DOUBLINGS 30

/* All zeros is an empty one. */
typedef struct {
	guint doublings;
	guint64 weights[SERIES_BUCKETS];
} Series;

guint64 series_width_ns(const Series *series);

/* `time_ns` counts from the start of the session. */
void series_add(Series *series, guint64 time_ns, guint64 weight);
void series_add_series(Series *sum, const Series *part);
/* Adds a part that began `delay_ns` after the sum, and lasted `length_ns`. A bucket that lies
 * across two of the sum's is divided between them. */
void series_add_later(Series *sum, const Series *part, guint64 delay_ns, guint64 length_ns);
/* Does nothing if its buckets are that wide already. */
void series_widen(Series *series, guint doublings);

/* The weights, little-endian. */
GBytes *series_encode(const Series *series);
/* False if the bytes or the width cannot be a Series's. */
bool series_decode(Series *series, guint doublings, GBytes *weights);
