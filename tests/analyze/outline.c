/* Loops found in source text. */
#include <criterion/criterion.h>
#include <string.h>

#include "analyze/statements/outline.h"

/* Each loop is written as its first line, its keyword's line and its last line. */
static void expect_loops(const char *path, const char *text, const char *expected)
{
	g_autoptr(Outline) outline = outline_create(path, text, strlen(text));
	g_autoptr(GString) found = g_string_new("");
	const SourceLoop *loop;

	for (gint i = 0; (loop = outline_get(outline, i)); i++)
		g_string_append_printf(found, "%s%u:%u-%u", i ? " " : "", loop->first_line,
				       loop->line, loop->last_line);
	cr_expect_str_eq(found->str, expected, "%s, not %s, in:\n%s", found->str, expected, text);
}

Test(outline, comments_literals_and_macros_hold_no_loops)
{
	expect_loops("a.cpp",
		     "/* for (;;) {\n */ // while (1) {\n"
		     "#define M \\\n for (;;) {\n"
		     "auto s = R\"x(\" for (;;) {)x\", t = \"\\\" do {\";\n"
		     "while (n < 1'000) {\n c = '}'; d = '\\''; do { } while (0);\n}\n",
		     "6:6-8");
}

Test(outline, a_body_without_braces_ends_with_its_statement)
{
	expect_loops("a.c", "for (;;)\n if (a)\n  do b();\n  while (c);\n else\n  d();\ne();\n",
		     "1:1-6 3:3-4");
}

Test(outline, line_ends_a_mark_and_case_change_nothing)
{
	expect_loops("a.c", "\xef\xbb\xbf#pragma omp for \\\r\n nowait\r\nfor (;;)\r f();\r\n",
		     "1:3-4");
	expect_loops("A.F90", "!$OMP DO\r\nrows: DO I = 1, &\r\n N\r\nENDDO rows\r\n", "1:2-4");
}

Test(outline, fortran_has_labels_and_no_reserved_words)
{
	expect_loops("a.f",
		     "c     do 5 i = 1, n\n"
		     "      do 10 j = 1, n\n      do10i = 1, n\n   10 done(i) = a(i) +\n     &  1\n"
		     "   20 do = 1\n      if (x) go to 20\n      end\n      go to 10\n",
		     "2:2-5 3:3-5 6:6-7");
}

Test(outline, rust_has_lifetimes_and_traits)
{
	expect_loops("a.rs", "impl<'a> T for S<'a> {\n'all: loop {\n for x in v {\n }\n}\n}\n",
		     "2:2-5 3:3-4");
}

Test(outline, go_has_literals_in_heads_and_raw_strings)
{
	expect_loops("a.go",
		     "{\nformat(`for {`)\nfor _, x := range []int{1,\n2} {\n for {\n }\n}\n}\n",
		     "3:3-7 5:5-6");
	expect_loops("a.go", "{ for x { y }; return }\nfunc f() {\n}\n", "1:1-1");
}

Test(outline, any_text_gives_loops_that_nest)
{
	static const char *const words[] = { "for", "do",   "while", "if", "else", "(",	 ")",
					     "{",   "}",    ";",     "\n", "\n",   "\"", "'",
					     "\\",  "/*",   "*/",    "#",  "R\"",  "a:", "goto a",
					     "10 ", "end ", "&",     "!",  " ",	   " ",	 "in" };
	static const char *const paths[] = { "a.c", "a.rs", "a.go", "a.f", "a.f90" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (guint round = 0; round < 2000; round++) {
		g_autoptr(GString) text = g_string_new("");
		const SourceLoop *loop;

		for (guint i = 0; i < round % 200; i++)
			g_string_append(text,
					words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
		g_autoptr(Outline) outline =
			outline_create(paths[round % G_N_ELEMENTS(paths)], text->str, text->len);

		for (gint i = 0; (loop = outline_get(outline, i)); i++) {
			const SourceLoop *parent = outline_get(outline, loop->parent);

			cr_assert(loop->line <= loop->last_line, "%s", text->str);
			cr_assert(!parent || source_loop_holds(parent, loop->last_line), "%s",
				  text->str);
		}
	}
}
