#include <criterion/criterion.h>

#include "symbolize/range_map.h"

#define SPACE 64

Test(symbols_ranges, the_last_range_added_wins_as_when_painting)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (guint round = 0; round < 500; round++) {
		g_autoptr(RangeMap) map = range_map_create();
		guint painted[SPACE];

		memset(painted, 0xff, sizeof(painted));
		for (guint value = 0; value < round % 40; value++) {
			guint start = g_rand_int(random) % SPACE, end = g_rand_int(random) % SPACE;

			range_map_add(map, start, end, value);
			for (guint at = start; at < end; at++)
				painted[at] = value;
		}
		for (uint64_t at = 0; at < SPACE;) {
			uint64_t limit = SPACE;
			guint value = range_map_find(map, at, &limit);

			while (at < limit && painted[at] == value)
				at++;
			if (at != limit)
				cr_assert_fail("round %u differs at %lu", round, at);
		}
	}
}
