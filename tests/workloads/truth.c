/* The workloads' own answers, which other tests take on trust. */
#include <criterion/criterion.h>

#include "tests/support/shell.h"

TestSuite(truth, .init = scratch_enter, .fini = scratch_leave);

Test(truth, counts_follow_from_the_repeats)
{
	g_autoptr(json_t) truth = shell_json("\"$BUILD/workloads/stencil-gcc-O2\" 3x");
	const json_t *relax = json_array_get(json_object_get(truth, "loops"), 0);

	cr_expect_eq(json_integer_value(json_object_get(relax, "iterations")), 3L * 998 * 998);
	cr_expect_eq(json_integer_value(json_object_get(relax, "trips")), 998);
}

Test(truth, every_line_holds_a_loop_statement)
{
	g_autofree char *statements = shell_output(
		"for workload in \"$BUILD\"/workloads/*-gcc-O2; do \"$workload\" 1x; done | "
		"sed -n 's/.*\"file\": \"\\(.*\\)\", \"line\": \\([0-9]*\\).*/\\2p \\1/p' | "
		"(cd \"$ROOT\" && xargs -L1 sed -n)");
	g_auto(GStrv) lines = g_strsplit(g_strchomp(statements), "\n", -1);

	cr_assert_geq(g_strv_length(lines), 9);
	for (char **line = lines; *line; line++)
		cr_expect(g_regex_match_simple("^\\s*(for|do) ", *line, 0, 0), "%s", *line);
}
