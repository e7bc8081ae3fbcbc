#include "base/unwind_table.h"

#include <criterion/criterion.h>

#define SPAN_BYTES 200

/* Each rule carries `tag`, to tell where it came from. */
static GArray *random_rows(GRand *random, gint32 tag)
{
	GArray *rows = unwind_rows_create();
	gint32 stride = g_rand_int_range(random, 2, 100);

	for (guint at = g_rand_int_range(random, 0, 2 * stride); at < SPAN_BYTES;
	     at += g_rand_int_range(random, 1, stride)) {
		UnwindRow rule = { at, .offset = tag + (gint32)at, .kind = UNWIND_REGISTER };

		unwind_rows_add(rows,
				g_rand_boolean(random) ? rule : (UnwindRow){ .file_offset = at });
	}
	return rows;
}

Test(unwind_table, a_merge_keeps_what_is_known_and_fills_the_rest)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (guint trial = 0; trial < 1000; trial++) {
		g_autoptr(GArray) known = random_rows(random, 1000);
		g_autoptr(GArray) more = random_rows(random, 2000);
		g_autoptr(GArray) merged =
			unwind_table_merge(unwind_rows_table(known), unwind_rows_table(more));
		guint wrong = 0;

		for (FileOffset at = { 0 }; at.value <= SPAN_BYTES; at.value++) {
			UnwindRow row = unwind_table_find(unwind_rows_table(known), at);

			if (row.kind == UNWIND_UNREAD)
				row = unwind_table_find(unwind_rows_table(more), at);
			wrong += unwind_table_find(unwind_rows_table(merged), at).offset !=
				 row.offset;
		}
		cr_assert(unwind_table_is_sound(unwind_rows_table(merged)));
		cr_assert_eq(wrong, 0, "trial %u", trial);
	}
}
