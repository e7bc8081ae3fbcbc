#include "base/text.h"

#include <criterion/criterion.h>

static void expect_taken(char *text, const char *expected)
{
	cr_expect_str_eq(text, expected);
	g_free(text);
}

Test(text, controls_and_invalid_bytes_are_escaped_and_other_scripts_are_kept)
{
	const char right_to_left[] = { '\xe2', '\x80', '\xae', 0 };

	expect_taken(text_printable("é 大 \\n"), "é 大 \\n");
	expect_taken(text_printable("\033[m\n\x7f"), "\\x1b[m\\x0a\\x7f");
	expect_taken(text_printable("\xc2\x9b"), "\\u009b");
	expect_taken(text_printable(right_to_left), "\\u202e");
	expect_taken(text_printable("\xff\xe5\xa4"), "\\xff\\xe5\\xa4");
}

Test(text, is_measured_and_cut_by_columns)
{
	cr_expect_eq(text_width("a大e\xcc\x81"), 4);
	expect_taken(text_cut_end("大大大", 6), "大大大");
	expect_taken(text_cut_end("大大大", 4), "大…");
	expect_taken(text_cut_start("大大.c", 4), "….c");
	expect_taken(text_cut_start("abc", 0), "");
}
