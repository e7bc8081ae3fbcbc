#include <criterion/criterion.h>

#include "cli/text/counts.h"
#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

static void set_up(void)
{
	scratch_enter();
	example_write("heat.perfd", NULL);
}

TestSuite(report, .init = set_up, .fini = scratch_leave);

Test(report, shows_the_header_and_the_loop_tree)
{
	g_autofree char *text = shell_output("perfd report heat.perfd");

	expect_text(text,
		    "heat (pid 100), 2 threads, 2.0 s, 1,000 samples of cpu-clock, none lost\n"
		    "1.0 s of CPU time at 3.00 GHz, sampled at 1000 Hz, estimated cost 0.6%\n"
		    "78.0% of the time is in loops, 70.0% in innermost loops\n"
		    "Time: 85% the program, 15% the system\n"
		    "Build: 80% has unknown options\n"
		    "\n"
		    " Loop   Self   Nest  Source      Function");
	expect_text(text, " 2      8.0%  78.0%  heat.c:4-7  relax");
	expect_text(text, " └ 1   70.0%  70.0%  heat.c:5-6  relax");
	expect_text(text, "15.0%  [kernel]");
	cr_expect(g_regex_match_simple("50.0%  scale.h:2 +heat.c:6\n", text, 0, 0), "%s", text);
	expect_text(text, "10.0%  heat.c:5");
	expect_text(text, "gave no line to 10.0% of the total");
	expect_text(text, "perfd annotate -i heat.perfd");
}

Test(report, json_has_the_known_shares)
{
	g_autoptr(json_t) report = shell_json("perfd report -i heat.perfd --json --top 1");
	json_t *functions = json_object_get(report, "functions");
	json_t *loops = json_object_get(report, "loops");
	json_t *lines = json_object_get(report, "lines");

	expect_members(report, "{'schema': 1, 'event': 'cpu-clock', 'samples': 1000, 'lost': 0,"
			       "'complete': true, 'cpu_seconds': 1.0}");
	expect_members(json_array_get(json_object_get(report, "threads"), 1),
		       "{'pid': 100, 'tid': 101, 'name': 'io', 'samples': 150}");
	expect_members(json_array_get(functions, 0),
		       "{'name': 'relax', 'module': '/bin/heat',"
		       "'address': '0x1000', 'line': 2, 'self': 0.8}");
	expect_members(json_array_get(functions, 2),
		       "{'name': '[unknown]', 'address': null, 'file': null, 'self': 0.05}");
	expect_members(
		json_array_get(loops, 0),
		"{'id': 1, 'parent': 2, 'address': '0x1004', 'level': 'innermost', 'line': 5,"
		"'first_line': 5, 'last_line': 6, 'self': 0.7, 'nest': 0.7, 'trips': null}");
	expect_members(
		json_array_get(loops, 1),
		"{'id': 2, 'parent': null, 'level': 'outermost', 'self': 0.08, 'nest': 0.78}");
	expect_members(json_array_get(lines, 0), "{'line': 2, 'self': 0.5}");
	expect_members(json_array_get(lines, 1), "{'file': null, 'line': null, 'self': 0.2}");
}

Test(report, a_thread_has_its_own_shares_but_the_same_loop_ids)
{
	example_alter("heat.perfd", "UPDATE samples SET thread = 1 WHERE site = 1");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json --thread 101");

	expect_members(report, "{'samples': 230}");
	cr_expect_eq(json_array_size(json_object_get(report, "loops")), 1);
	expect_members(json_array_get(json_object_get(report, "loops"), 0), "{'id': 2, 'line': 4}");
}

Test(report, with_a_pmu_time_is_the_weight_of_the_cycles)
{
	example_alter("heat.perfd",
		      "UPDATE session SET event = 1;"
		      "UPDATE samples SET event = 1, weight = 3 * weight;"
		      "UPDATE samples SET weight = weight + 3000000000 WHERE site = 5;"
		      "INSERT INTO samples VALUES (2, 0, 0, 0, 0, 999, 999000000000)");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");

	expect_members(report, "{'event': 'cycles', 'samples': 1000, 'cpu_seconds': 2.0}");
	expect_members(json_array_get(json_object_get(report, "functions"), 0),
		       "{'name': '[kernel]', 'self': 0.575}");
}

Test(report, every_view_says_that_an_idle_job_was_idle)
{
	example_alter("heat.perfd", "DELETE FROM samples");
	shell("for view in report annotate blocks; do"
	      "  perfd $view heat.perfd | grep -q 'job was idle' || exit 1;"
	      "  perfd $view heat.perfd --json | grep -q '\"samples\": 0' || exit 1;"
	      "done");
}

Test(report, says_what_is_missing)
{
	example_alter("heat.perfd",
		      "UPDATE session SET complete = 0, ending = NULL, lost = 1234;"
		      "UPDATE modules SET note = 'it has no debug info' WHERE id = 0");
	g_autofree char *text = shell_output("perfd report heat.perfd");

	expect_text(text, "1,234 lost");
	expect_text(text, "incomplete");
	expect_text(text, "heat (85.0% of the time): it has no debug info");
}

Test(report, says_once_what_several_modules_lack)
{
	example_alter("heat.perfd", "UPDATE modules SET note = 'no lines'");
	g_autofree char *text = shell_output("perfd report heat.perfd");

	expect_text(text, "heat (85.0% of the time), [kernel] (15.0%): no lines\n");
}

Test(report, does_not_list_processes_again_as_threads)
{
	example_alter("heat.perfd", "UPDATE threads SET pid = tid");
	g_autofree char *text = shell_output("perfd report heat.perfd");

	expect_text(text, "heat (pid 100), 2 processes,");
	cr_expect_null(strstr(text, " Thread "), "%s", text);
}

Test(report, begins_with_the_functions_where_loops_have_little_time)
{
	example_alter("heat.perfd", "UPDATE samples SET weight = 1000 * weight WHERE site = 0");
	g_autofree char *text = shell_output("perfd report heat.perfd");

	cr_expect_lt(strstr(text, "Module"), strstr(text, " Loop "), "%s", text);
}

Test(report, leaves_out_a_figure_whose_error_is_as_large)
{
	g_autoptr(GString) text = g_string_new(NULL);
	LoopView loop = { .counts.trips = { 59, 0.1, MEASURE_FLOW },
			  .cycles_per_iteration = { 584, 1.1, MEASURE_FLOW } };

	loop_append_counts(text, &loop);
	cr_expect_str_eq(text->str, ", 59.0 trips");
}

Test(report, pages_of_exact_counts_speak_of_no_time)
{
	example_alter("heat.perfd",
		      "UPDATE session SET event = 2; UPDATE samples SET event = 2, weight = count");
	example_write_source();
	g_auto(Outcome) outcome =
		shell_try("for view in report annotate blocks mix 'loop 1' 'function relax' "
			  "'annotate --format quickfix'; do"
			  "  perfd $view -i heat.perfd --uarch znver3 || echo failed;"
			  "done | grep -E 'failed|Time|(of the|its|own) time|[0-9] m?s\\b'");

	cr_expect_str_empty(outcome.out, "%s", outcome.out);
}

Test(report, diff_compares_the_time_outside_loops)
{
	example_write("after.perfd", NULL);
	example_alter("after.perfd",
		      "UPDATE samples SET count = 10 * count, weight = 10 * weight WHERE site = 0");
	g_autoptr(json_t) document = shell_json("perfd diff heat.perfd after.perfd --json");
	g_autofree char *text = shell_output("perfd diff heat.perfd after.perfd");

	expect_members(json_array_get(json_object_get(document, "outside_loops"), 0),
		       "{'name': 'relax', 'old': 0.02}");
	expect_text(text, "2.0% → 16.9%  8.47x the share  relax");
}

Test(report, hostile_names_stay_text_and_fit_the_width)
{
	g_autoptr(Function) function = example_function();
	g_autofree char *arguments = g_strnfill(5000, 'T');

	g_free(function->name);
	function->name = g_strdup_printf("void ns::\033[2J\xff\xc2\x9b<%s>(int)", arguments);
	example_write("odd.perfd", function);
	example_alter("odd.perfd", "UPDATE session SET command = char(27, 93, 10)");
	example_write_source();
	for (const char *const *view = (const char *[]){ "report", "annotate", "blocks", NULL };
	     *view; view++) {
		g_autofree char *text = shell_output("COLUMNS=80 perfd %s odd.perfd", *view);
		g_autoptr(json_t) document = shell_json("perfd %s odd.perfd --json", *view);
		g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

		expect_members(document, "{'samples': 1000}");
		cr_assert(g_utf8_validate(text, -1, NULL));
		cr_expect(!strchr(text, '\033') && !strstr(text, "\xc2\x9b"));
		expect_text(text, "\\x1b[2J\\xff");
		for (char **line = lines; *line; line++)
			cr_expect_leq(g_utf8_strlen(*line, -1), 80, "%s", *line);
	}
}

Test(report, bad_input_gets_one_line_and_its_status)
{
	static const struct {
		const char *command;
		int status;
	} cases[] = {
		{ "report /dev/null", 1 },
		{ "report ./missing", 1 },
		{ "report heat.perfd --thread 7", 1 },
		{ "annotate heat.perfd --function absent", 1 },
		{ "annotate heat.perfd --file eat.c", 1 },
		{ "report heat.perfd --top x", 2 },
		{ "blocks heat.perfd heat.perfd", 2 },
		{ "annotate heat.perfd --source-map nothing", 2 },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Outcome) outcome = shell_try("perfd %s", cases[i].command);

		cr_assert_eq(outcome.status, cases[i].status, "%s", cases[i].command);
		cr_expect_str_empty(outcome.out);
		cr_expect_str_eq(strchr(outcome.err, '\n'), "\n", "%s", outcome.err);
	}
}

Test(report, blocks_come_hottest_first)
{
	g_autoptr(json_t) document = shell_json("perfd blocks heat.perfd --json");
	g_autofree char *text = shell_output("perfd blocks heat.perfd --top 2");

	expect_members(json_array_get(json_object_get(document, "blocks"), 0),
		       "{'module': '/bin/heat', 'address': '0x1004', 'function': 'relax',"
		       "'instructions': 4, 'bytes': 12, 'self': 0.7, 'executions': null}");
	expect_text(text, "8.0%  78.0%   0x1002");
	expect_text(text, "2.0% in 1 more block\n");
	expect_text(text, "20.0% of the time is in code that was not decoded");
}
