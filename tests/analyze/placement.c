/* Code that the compiler gave line 0 counts with the code beside it. */
#include "analyze/placement.h"

#include <criterion/criterion.h>

enum {
	OUTER,
	INNER
};
enum {
	NONE,
	LINE_5,
	LINE_6,
	CALL_AT_7,
	INNER_NONE,
	INNER_20,
	LINE_8
};

/* Four blocks of four bytes, of which the third leads to the first. */
static Function *create(const gint marks[16])
{
	static const Location locations[] = {
		[NONE] = { OUTER, 0, 0, 0, NO_INDEX },
		[LINE_5] = { OUTER, 0, 5, 0, NO_INDEX },
		[LINE_6] = { OUTER, 0, 6, 0, NO_INDEX },
		[CALL_AT_7] = { OUTER, 0, 7, 0, NO_INDEX },
		[INNER_NONE] = { INNER, 0, 0, 0, CALL_AT_7 },
		[INNER_20] = { INNER, 0, 20, 0, CALL_AT_7 },
		[LINE_8] = { OUTER, 0, 8, 0, NO_INDEX },
	};
	Function *function = function_create();

	g_array_append_vals(function->locations, locations, G_N_ELEMENTS(locations));
	g_array_append_vals(function->successors, &(guint32){ 0 }, 1);
	for (guint64 i = 0; i < 16; i++) {
		Block block = { .address = { i }, .size_bytes = 4, .successor_count = i == 8 };

		if (i % 4 == 0)
			g_array_append_val(function->blocks, block);
		if (i == 0 || marks[i] != marks[i - 1])
			g_array_append_vals(function->lines, &(Mark){ { i }, marks[i] }, 1);
	}
	return function;
}

static void expect_lines(const gint marks[16], const char *expected)
{
	g_autoptr(Function) function = create(marks);
	g_autoptr(GString) found = g_string_new(NULL);

	for (ElfVaddr at = { 0 }; at.value < 16; at.value++)
		g_string_append_printf(found, "%u%s ", placement_find(function, at)->line,
				       placement_is_inferred(function, at) ? "?" : "");
	cr_expect_str_eq(g_strchomp(found->str), expected, "%s", found->str);
}

Test(placement, the_next_line_of_the_block_comes_first_then_the_last_then_the_next_blocks)
{
	expect_lines((gint[16]){ LINE_5, NONE, LINE_6, NONE, NONE, LINE_8 },
		     "5 6? 6 6? 8? 8 8? 8? 5? 5? 5? 5? 0 0 0 0");
}

Test(placement, code_stays_in_its_inlined_call)
{
	expect_lines((gint[16]){ NONE, INNER_20, INNER_NONE, LINE_6, INNER_NONE, LINE_8 },
		     "7? 20 20? 6 7? 8 8? 8? 7? 7? 7? 7? 0 0 0 0");
}
