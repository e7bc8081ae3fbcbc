/* What the exports hold, and where they go. tests/ecosystem gives them to their real readers. */
#include <criterion/criterion.h>

#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/stack_example.h"

static void set_up(void)
{
	scratch_enter();
	stack_example_write("p", NULL);
	g_autoptr(Function) odd = example_function();

	g_free(odd->name);
	odd->name = g_strdup("=cmd|\"a\";-1\n\xff 12");
	g_free(odd->strings->pdata[0]);
	odd->strings->pdata[0] = g_strdup(" @x\n\x1b.c");
	stack_example_write("odd", odd);
}

TestSuite(export, .init = set_up, .fini = scratch_leave);

Test(export, folded_counts_add_up_to_the_samples)
{
	g_autofree char *sums = shell_output(
		"for only in '' '--thread 101'; do perfd export p --format folded $only | "
		"awk '{ sum += $NF } END { print sum }'; done");

	cr_expect_str_eq(sums, "2000\n150\n");
}

Test(export, csv_has_a_row_for_each_loop)
{
	g_autofree char *text = shell_output("perfd export p --format csv");

	expect_text(text, "id,parent,function,module,address,level,file,line,");
	expect_text(text, "\r\n1,2,\"relax\",\"/bin/heat\",\"0x1004\",\"innermost\",");
	expect_text(text, "heat.c\",5,5,6,0.35,0.35,0.75,");
	expect_text(text, "\r\n2,,\"relax\",");
}

Test(export, prometheus_has_gauges_for_the_top_loops)
{
	g_autofree char *text = shell_output("perfd export p --format prometheus --top 1");

	expect_text(text, "perfd_profile_samples{session=\"heat-100\",command=\"heat\"} 2000\n");
	expect_text(text, "source=\"heat.c:5\",module=\"/bin/heat\",address=\"0x1004\"} 0.35\n");
	cr_expect_null(strstr(text, "heat.c:4"));
}

Test(export, callgrind_has_own_costs_and_calls)
{
	g_autofree char *text = shell_output("perfd export p --format callgrind");

	expect_text(text, "summary: 2000000000 2000\n");
	expect_text(text, "\n0x1004 6 500000000 500\n");
	expect_text(text, "calls=1 0x0 0\n0x1008 6 400000000 400\n");
}

Test(export, quickfix_names_loops_and_library_calls)
{
	g_autofree char *text =
		shell_output("perfd annotate p --format quickfix --source-map $PWD=/src");

	expect_text(text,
		    "/src/heat.c:5:1: note: loop 1 takes 75.0% of the time, 35.0% in its own");
	expect_text(text, "/src/heat.c:6:1: note: libm.so.6 takes 20.0% of the time\n");
	shell_expect_error(2, "--json", "perfd annotate p --format quickfix --json");
}

Test(export, odd_names_stay_text)
{
	static const char *const cases[][2] = {
		{ "export odd --format csv", ",\"'=cmd|\"\"a\"\";'-1\\x0a\uFFFD 12\"," },
		{ "export odd --format csv", ",\"' @x\\x0a\\x1b.c\"," },
		{ "export odd --format folded",
		  ";=cmd|\"a\"\\x3b-1\\x0a\\xff\\x2012;loop  @x\\x0a\\x1b.c:4;" },
		{ "export odd --format prometheus",
		  "function=\"=cmd|\\\"a\\\";-1\\\\x0a\\\\xff 12\"" },
		{ "export odd --format callgrind", "fn=(1) =cmd|\"a\";-1\\x0a\\xff 12\n" },
		{ "export odd --format pprof | gunzip | tr -d '\\0'",
		  "=cmd|\"a\";-1\\x0a\\xff 12" },
		{ "annotate odd --format quickfix", " @x\\x0a\\x1b.c:5:1: note: " },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = shell_output("perfd %s", cases[i][0]);

		expect_text(text, cases[i][1]);
	}
}

Test(export, a_file_is_replaced_whole_or_not_at_all)
{
	shell("echo old >out && chmod 640 out && ln -s out link && ln out before");
	shell_expect_error(1, "absent", "perfd export absent --format csv -o out");
	shell_expect_error(1, "cannot write out",
			   "(trap '' XFSZ; ulimit -f 0; perfd export p --format csv -o out) 2>&1 | "
			   "cat >&2; exit 1");
	shell("test \"$(cat out)\" = old && ! ls -A | grep export");
	shell("perfd export p --format csv -o link && test -L link && grep -q relax out");
	shell("test \"$(cat before) $(stat -c %%a out)\" = 'old 640'");
}

Test(export, a_profile_is_not_overwritten_nor_a_pipe_replaced)
{
	shell_expect_error(1, "is a profile", "perfd export p --format csv -o p");
	shell("mkfifo pipe; perfd export p --format csv -o pipe & grep -q relax pipe; wait; test "
	      "-p pipe");
}

Test(export, a_terminal_gets_no_binary)
{
	g_auto(Outcome) outcome =
		shell_try("script -qec 'perfd export p --format pprof' /dev/null");

	cr_expect_eq(outcome.status, 2);
	expect_text(outcome.out, "not for a terminal");
}

Test(export, a_missing_or_unknown_format_lists_the_known)
{
	shell_expect_error(2, "pprof", "perfd export p");
	shell_expect_error(2, "no format 'xml'", "perfd export p --format xml");
}
