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

static void make_room(Series *series, guint64 time_ns)
{
	while (time_ns / series_width_ns(series) >= SERIES_BUCKETS &&
	       series->doublings < SERIES_MAX_DOUBLINGS)
		series_widen(series, series->doublings + 1);
}

void series_add(Series *series, guint64 time_ns, guint64 weight)
{
	make_room(series, time_ns);
	series->weights[MIN(time_ns / series_width_ns(series), SERIES_BUCKETS - 1)] += weight;
}

void series_add_series(Series *sum, const Series *part)
{
	series_widen(sum, part->doublings);
	for (guint64 i = 0; i < SERIES_BUCKETS; i++)
		sum->weights[i >> (sum->doublings - part->doublings)] += part->weights[i];
}

void series_add_later(Series *sum, const Series *part, guint64 delay_ns, guint64 length_ns)
{
	guint64 width_ns = series_width_ns(part);

	series_widen(sum, part->doublings);
	for (guint64 i = 0; i < SERIES_BUCKETS; i++) {
		if (part->weights[i] == 0)
			continue;
		guint64 start_ns = delay_ns + i * width_ns;
		guint64 span_ns =
			length_ns > i * width_ns ? MIN(length_ns - i * width_ns, width_ns) : 1;

		make_room(sum, start_ns + span_ns - 1);

		guint64 first_ns = series_width_ns(sum) - start_ns % series_width_ns(sum);
		double spill = 1 - (double)MIN(first_ns, span_ns) / (double)span_ns;
		guint64 spilled = (guint64)((double)part->weights[i] * spill);

		series_add(sum, start_ns, part->weights[i] - spilled);
		series_add(sum, start_ns + span_ns - 1, spilled);
	}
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
