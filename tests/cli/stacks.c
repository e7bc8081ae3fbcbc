#include <criterion/criterion.h>

#include "base/parallel.h"
#include "tests/support/expect.h"
#include "tests/support/puppet.h"
#include "tests/support/stack_example.h"

static void set_up(void)
{
	scratch_enter();
	stack_example_write("p", NULL);
}

TestSuite(stacks, .init = set_up, .fini = scratch_leave);

static json_t *element(const json_t *document, const char *list, size_t index)
{
	return json_array_get(json_object_get(document, list), index);
}

Test(stacks, totals_count_a_recursion_once)
{
	g_autoptr(json_t) report = shell_json("perfd report p --json");

	expect_members(report_find(report, "functions", "name", "relax"),
		       "{'self': 0.45, 'total': 0.875}");
	expect_members(element(report, "loops", 0), "{'line': 5, 'nest': 0.35, 'total': 0.75}");
	expect_members(element(report, "loops", 1), "{'line': 4, 'nest': 0.39, 'total': 0.865}");
}

Test(stacks, without_them_totals_are_unknown)
{
	example_write("plain", NULL);
	g_autoptr(json_t) report = shell_json("perfd report plain --json");

	expect_members(report, "{'stacks': null, 'library_calls': [], 'waits': []}");
	expect_members(element(report, "functions", 0), "{'total': null}");
	expect_members(element(report, "loops", 0), "{'total': null}");
	shell_expect_error(1, "--no-stacks", "perfd stacks plain");
}

Test(stacks, the_report_says_how_much_is_not_whole)
{
	g_autoptr(json_t) report = shell_json("perfd report p --json");
	g_autofree char *text = shell_output("COLUMNS=300 perfd report p");

	expect_members(
		json_object_get(report, "stacks"),
		"{'whole': 0.35, 'cut': 0.075, 'broken': 0.025, 'folded': 0.05, 'none': 0.5}");
	expect_text(text, "7.5% cut");
	expect_text(text, "2.5% broken");
	expect_text(text, "5.0% folded");
}

Test(stacks, library_time_goes_to_the_calling_line_and_waits_stand_apart)
{
	g_autoptr(json_t) report = shell_json("perfd report p --json");

	cr_expect_eq(json_array_size(json_object_get(report, "library_calls")), 2);
	expect_members(element(report, "library_calls", 0),
		       "{'callee': 'libm.so.6', 'category': 'math', 'function': 'relax', 'line': 6,"
		       "'loop': 1, 'total': 0.2}");
	expect_members(element(report, "library_calls", 1), "{'line': 2, 'loop': 1, 'total': 0.1}");
	expect_members(element(report, "waits", 0),
		       "{'category': 'openmp', 'line': 4, 'loop': 2, 'total': 0.075}");
}

Test(stacks, a_costly_library_call_is_advice_for_its_loop)
{
	/* Advice needs a model of the core. */
	g_autofree char *text = shell_output("COLUMNS=300 perfd report p --uarch znver3");

	expect_text(
		text,
		"libm.so.6 takes 20% of the time, called at heat.c:6 from the loop at heat.c:5.");
}

Test(stacks, annotate_gives_a_call_the_time_of_its_callees)
{
	example_write_source();
	g_autofree char *text = shell_output("perfd annotate p --function relax");

	expect_text(text, "45.0% (87.5% with callees) in relax");
	expect_text(text, "11.5%   4.0%     4");
	expect_text(text, "65.0%   5.0%     6");
}

Test(stacks, annotate_leaves_out_the_insides_of_the_c_library)
{
	example_alter("p", "UPDATE modules SET path = '/lib/libc.so.6' WHERE id = 2");
	g_autofree char *text = shell_output("perfd annotate p");

	expect_text(text, "This is the runtime's code");
}

Test(stacks, the_tree_has_loops_inlined_calls_and_marks)
{
	g_autofree char *folded = shell_output("perfd export p --format folded");

	expect_text(folded, "[unknown];relax;loop heat.c:4;loop heat.c:5;relax;loop heat.c:4;"
			    "loop heat.c:5;scale;[unknown] 200\n");
	expect_text(folded, ";loop heat.c:5;[folded];[unknown] 100\n");
	expect_text(folded, "[cut];relax;loop heat.c:4;[unknown] 150\n");
	expect_text(folded, "[broken];[unknown] 50\n");
	expect_text(folded, "[no stack];[kernel] 150\n");
}

Test(stacks, a_recursion_is_one_frame_unless_expanded)
{
	g_autofree char *folded = shell_output("perfd stacks p");
	g_autofree char *expanded = shell_output("perfd stacks p --expand");
	g_autofree char *counts = shell_output(
		"perfd stacks p | grep -c ' relax'; perfd stacks p --expand | grep -c ' relax'");

	expect_text(folded, "relax ↻");
	expect_text(folded, "(waiting)");
	cr_expect_null(strstr(expanded, "↻"));
	cr_expect_str_eq(counts, "3\n4\n");
}

Test(stacks, callers_are_found_for_inlined_functions_too)
{
	g_autoptr(json_t) tree = shell_json("perfd stacks p --callers scale --json");

	expect_members(
		element(tree, "frames", 0),
		"{'id': 1, 'parent': null, 'kind': 'inlined', 'name': 'scale', 'samples': 700}");
	expect_members(element(tree, "frames", 1),
		       "{'parent': 1, 'kind': 'loop', 'name': 'loop heat.c:5', 'loop': 1}");
	shell_expect_error(1, "no function 'absent'", "perfd stacks p --callers absent");
}

TestSuite(real_stacks, .init = puppet_prepare, .fini = scratch_leave);

static void expect_time_step_loop(const char *compiler)
{
	shell("%s -O2 -g -o callers $ROOT/tests/programs/callers.c -lm && "
	      "perfd record --frequency 2000 -o p -- ./callers 100",
	      compiler);
	g_autoptr(json_t) report = shell_json("perfd report p --json");
	g_autofree char *text = shell_output("perfd report p");
	g_autofree char *folded = shell_output("perfd export p --format folded");
	const json_t *steps = report_find(report, "loops", "function", "main");

	expect_members(steps, "{'line': 31}");
	cr_expect_gt(report_number(steps, "total"), 0.9);
	expect_text(text, "callers.c:31");
	expect_members(element(report, "library_calls", 0),
		       "{'callee': 'exp', 'category': 'math', 'function': 'solve', 'line': 13}");
	expect_text(folded,
		    ";main;loop callers.c:31;solve;loop callers.c:18;decay;loop callers.c:12;");
}

Test(real_stacks, a_time_step_loop_shows_with_gcc)
{
	expect_time_step_loop("gcc");
}

Test(real_stacks, a_time_step_loop_shows_with_clang)
{
	expect_time_step_loop("clang");
}

Test(real_stacks, a_system_call_without_a_library_is_told_from_a_page_fault)
{
	shell("gcc -O2 -g -o enters $ROOT/tests/programs/enters.c && "
	      "perfd record --frequency 2000 -o p -- ./enters");
	g_autoptr(json_t) report = shell_json("perfd report p --json");

	expect_members(report_find(report, "library_calls", "function", "reads"),
		       "{'callee': '[system call]'}");
	expect_members(report_find(report, "library_calls", "function", "touches"),
		       "{'callee': '[page faults]'}");
}

Test(real_stacks, a_function_that_jumps_on_to_a_library_is_not_taken_for_one)
{
	cr_assert(g_file_set_contents(
		"own.c", "#include <unistd.h>\nint own(void) { return getppid(); }\n", -1, NULL));
	cr_assert(g_file_set_contents(
		"main.c",
		"int own(void);\nint main(void) { for (int i = 0; i < 2000000; i++) own(); }\n", -1,
		NULL));
	shell("gcc -O2 -g -fno-plt -o jumps main.c own.c && "
	      "perfd record --frequency 2000 -o p -- ./jumps");
	g_autoptr(json_t) report = shell_json("perfd report p --json");

	expect_members(element(report, "library_calls", 0),
		       "{'callee': 'getppid', 'function': 'main'}");
}

/* With that variable, the loader looks the function up at each call. */
Test(real_stacks, the_loaders_part_in_a_call_does_not_make_it_the_systems)
{
	shell("echo 'double exp(double); int main(void) { for (int i = 0; i < 1000000; i++) "
	      "exp(i * 1e-6); }' | gcc -O1 -g -fno-builtin -x c - -o binds -lm -z lazy && "
	      "perfd record --frequency 2000 -o p -- env LD_BIND_NOT=1 ./binds");
	g_autoptr(json_t) report = shell_json("perfd report p --json");

	expect_members(element(report, "library_calls", 0),
		       "{'callee': 'exp', 'category': 'math'}");
}

Test(real_stacks, a_barrier_is_waiting_in_its_region_and_no_hot_loop)
{
	if (parallel_count_cpus() < 2)
		cr_skip_test("OpenMP does not spin on one CPU");
	shell("gcc -O2 -g -fopenmp -o waits $ROOT/tests/programs/waits.c && "
	      "OMP_WAIT_POLICY=active perfd record -o p -- ./waits");
	g_autoptr(json_t) report = shell_json("perfd report p --json");
	g_autofree char *text = shell_output("perfd report p");
	g_autofree char *metrics = shell_output("perfd export p --format prometheus");
	const json_t *wait = report_find(report, "waits", "callee", "GOMP_barrier");

	expect_members(wait, "{'category': 'openmp'}");
	cr_expect_gt(report_number(wait, "total"), 0.1);
	expect_text(text, "the parallel region at waits.c:9");
	cr_expect_null(strstr(metrics, "libgomp"));
}
