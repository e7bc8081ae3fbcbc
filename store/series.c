#include "store/series.h"

guint64 series_width_ns(const Series *series)
{
	return SERIES_FIRST_WIDTH_NS << series->doublings;
}

void series_widen(Series *series, guint doublings)
{
	for (; series->doublings < doublings; series->doublings++)
		for (gsize i = 0; i < SERIES_BUCKETS; i++)
			series->weights[i] =
				i < SERIES_BUCKETS / 2
					? series->weights[2 * i] + series->weights[2 * i + 1]
					: 0;
}

void series_add(Series *series, guint64 time_ns, guint64 weight)
{
	while (time_ns / series_width_ns(series) >= SERIES_BUCKETS &&
	       series->doublings < SERIES_MAX_DOUBLINGS)
		series_widen(series, series->doublings + 1);
	series->weights[MIN(time_ns / series_width_ns(series), SERIES_BUCKETS - 1)] += weight;
}

void series_add_series(Series *sum, const Series *part)
{
	series_widen(sum, part->doublings);
	for (guint64 i = 0; i < SERIES_BUCKETS; i++)
		sum->weights[i >> (sum->doublings - part->doublings)] += part->weights[i];
}

GBytes *series_encode(const Series *series)
{
	guint64 weights[SERIES_BUCKETS];

	for (guint i = 0; i < SERIES_BUCKETS; i++)
		weights[i] = GUINT64_TO_LE(series->weights[i]);
	return g_bytes_new(weights, sizeof(weights));
}

bool series_decode(Series *series, guint doublings, GBytes *weights)
{
	if (doublings > SERIES_MAX_DOUBLINGS ||
	    g_bytes_get_size(weights) != sizeof(series->weights))
		return false;
	series->doublings = doublings;
	memcpy(series->weights, g_bytes_get_data(weights, NULL), sizeof(series->weights));
	for (guint i = 0; i < SERIES_BUCKETS; i++)
		series->weights[i] = GUINT64_FROM_LE(series->weights[i]);
	return true;
}
