/* Weight over time keeps its sum and its order, however long the run. */
#include "store/series.h"

#include <criterion/criterion.h>

#include "base/clock.h"

Test(series, buckets_double_when_the_run_outgrows_them)
{
	Series series = { 0 };

	series_add(&series, 0, 1);
	series_add(&series, SERIES_FIRST_WIDTH_NS, 2);
	series_add(&series, 4 * NS_PER_SECOND - 1, 4);
	cr_expect_eq(series.doublings, 0);
	cr_expect_eq(series.weights[31], 4);

	series_add(&series, 4 * NS_PER_SECOND, 8);
	cr_expect_eq(series_width_ns(&series), NS_PER_SECOND / 4);
	cr_expect_arr_eq(series.weights, ((guint64[SERIES_BUCKETS]){ 3, [15] = 4, [16] = 8 }),
			 sizeof(series.weights));
}

Test(series, the_sum_of_parts_is_the_series_of_all_their_samples)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	for (guint round = 0; round < 200; round++) {
		Series parts[3] = { 0 };
		Series whole = { 0 };
		Series sum = { 0 };

		for (guint i = 0; i < 12; i++) {
			guint64 time_ns = (guint64)g_rand_int(random)
					  << g_rand_int_range(random, 0, 24);

			series_add(&parts[i % 3], time_ns, i + 1);
			series_add(&whole, time_ns, i + 1);
		}
		for (guint i = 0; i < 3; i++)
			series_add_series(&sum, &parts[i]);
		cr_assert_eq(sum.doublings, whole.doublings);
		cr_assert_arr_eq(sum.weights, whole.weights, sizeof(sum.weights));
	}
}

Test(series, a_later_part_is_divided_among_the_buckets_that_it_overlaps)
{
	guint64 quarter_ns = SERIES_FIRST_WIDTH_NS / 4;
	Series sum = { 0 };

	series_add_later(&sum, &(Series){ 0, { 400, 100 } }, 5 * quarter_ns, 5 * quarter_ns);
	cr_expect_arr_eq(sum.weights, ((guint64[SERIES_BUCKETS]){ 0, 300, 200 }),
			 sizeof(sum.weights));

	series_add_later(&sum, &(Series){ 0, { 8 } }, 4 * NS_PER_SECOND, quarter_ns);
	cr_expect_arr_eq(sum.weights, ((guint64[SERIES_BUCKETS]){ 300, 200, [16] = 8 }),
			 sizeof(sum.weights));
}

Test(series, bytes_of_another_size_or_width_are_refused)
{
	Series series = { .weights = { 5, [31] = G_MAXUINT64 } };
	Series copy;
	g_autoptr(GBytes) bytes = series_encode(&series);
	g_autoptr(GBytes) fewer = g_bytes_new_from_bytes(bytes, 0, 248);

	cr_assert(series_decode(&copy, 3, bytes));
	cr_expect_arr_eq(copy.weights, series.weights, sizeof(copy.weights));
	cr_expect_not(series_decode(&copy, 3, fewer));
	cr_expect_not(series_decode(&copy, SERIES_MAX_DOUBLINGS + 1, bytes));
}
