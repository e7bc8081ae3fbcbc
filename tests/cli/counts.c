/* Counts as the commands show them, from a profile with known evidence and from a real run. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

TestSuite(shown_counts, .init = scratch_enter, .fini = scratch_leave);

static double member_of_hottest(const json_t *document, const char *list, const char *measure,
				const char *member)
{
	const json_t *hottest = json_array_get(json_object_get(document, list), 0);

	return json_number_value(json_object_get(json_object_get(hottest, measure), member));
}

/* The inner loop has 0.7 s, at 2 GHz. */
static void write_example(void)
{
	example_write("heat.perfd", NULL);
	example_alter("heat.perfd", "UPDATE session SET clock_hz = 2e9, precise = 1");
}

static void write_example_with_rate(double iterations_per_ns)
{
	double y = 7e6 * iterations_per_ns;
	g_autofree char *sql = g_strdup_printf("INSERT INTO evidence VALUES (0, 0, 2, 0, 2, 0, 2, "
					       "100, 7e8, %e, 4.9e15, %e, %e, %e)",
					       100 * y, 7e8 * y, 100 * y * y, 100 * y * y / 7e6);

	write_example();
	example_alter("heat.perfd", sql);
}

Test(shown_counts, a_rate_gives_iterations_cycles_and_flop)
{
	write_example_with_rate(0.1);

	g_autoptr(json_t) report = shell_json("perfd report --json --uarch znver3 -i heat.perfd");
	cr_expect_float_eq(member_of_hottest(report, "loops", "iterations", "value"), 7e7, 1e3);
	cr_expect_float_eq(member_of_hottest(report, "loops", "cycles_per_iteration", "value"), 20,
			   1e-3);
	cr_expect_float_eq(member_of_hottest(report, "loops", "gflop_per_second", "value"), 0.2,
			   1e-5);
	shell("perfd loop 1 --uarch znver3 -i heat.perfd >page && grep -q 'Cycles/iter  *20.0' "
	      "page && "
	      "! grep -q 'faster than its bound' page");
}

Test(shown_counts, a_loop_that_beats_its_bound_blames_the_model)
{
	write_example_with_rate(20);
	shell("perfd loop 1 --uarch znver3 -i heat.perfd | grep -q 'faster than its bound'");
}

static void expect_order(const char *text, const char *first, const char *second)
{
	const char *found = strstr(text, first);

	cr_expect(found && strstr(found, second), "no '%s' before '%s' in:\n%s", first, second,
		  text);
}

Test(shown_counts, the_mix_leads_with_what_stands_for_more_of_the_job)
{
	write_example_with_rate(0.1);
	g_autofree char *counted = shell_output("COLUMNS=200 perfd mix heat.perfd");

	/* The inner loop is left with 700 of 20,920 samples. */
	example_alter("heat.perfd",
		      "UPDATE samples SET count = 20000, weight = 2e10 WHERE site = 1;"
		      "UPDATE session SET samples = 20920");
	g_autofree char *little = shell_output("COLUMNS=200 perfd mix heat.perfd");

	expect_order(counted, "in code that has 70.0% of the time", "Code with no count has 10.0%");
	expect_order(little, "Code with no count has 95.7%", "in code that has 3.3% of the time");
}

/* 100 observations, each of 10 runs of the inner loop. */
static void add_trips(double trips)
{
	double y = 10 * trips;
	g_autofree char *sql =
		g_strdup_printf("INSERT INTO evidence SELECT count(*), 2, 3, 0, 2, 0, 2, "
				"100, 1000, %e, 1e4, %e, %e, %e FROM evidence",
				100 * y, 1000 * y, 100 * y * y, 10 * y * y);

	example_alter("heat.perfd", sql);
}

Test(shown_counts, the_mix_lists_the_commonest_opcodes_first)
{
	write_example_with_rate(0.1);
	add_trips(10);
	g_autofree char *rows = shell_output(
		"perfd mix heat.perfd | awk '$3 ~ /^(ADDSD|DEC|XOR)$/ { print $1, $3 }'");

	/* Both loops have a DEC, only the inner an ADDSD, and only the outer an XOR. */
	cr_expect_str_eq(rows, "77,000,000 DEC\n70,000,000 ADDSD\n7,000,000 XOR\n");
}

Test(shown_counts, an_outer_loops_cycles_are_said_to_include_its_inner_loops)
{
	write_example_with_rate(0.1);
	add_trips(10);
	g_autofree char *outer = shell_output("perfd loop 2 heat.perfd --uarch skylake");
	g_autofree char *inner = shell_output("perfd loop 1 heat.perfd --uarch skylake");

	/* 0.78 s at 2 GHz, over a tenth of 7e7 iterations. */
	cr_expect(g_regex_match_simple("Cycles/iter +223 \\(.*\\) with inner loops", outer, 0, 0),
		  "%s", outer);
	expect_text(inner, "Cycles/iter  20.0");
	cr_expect_null(strstr(inner, "with inner loops"));
}

/* The inner loop becomes a chain of two multiplies: 6 cycles long, and 2 on their one port. */
static char *report_on_chain(bool starts_afresh, double trips)
{
	static const guint8 clear[] = { 0x31, 0xf6 };		     /* xor %esi,%esi */
	static const guint8 multiply[] = { 0x48, 0x0f, 0xaf, 0xf2 }; /* imul %rdx,%rsi */
	g_autoptr(Function) function = example_function();

	if (starts_afresh)
		memcpy(function->code->data + 2, clear, sizeof(clear));
	memcpy(function->code->data + 4, multiply, sizeof(multiply));
	memcpy(function->code->data + 8, multiply, sizeof(multiply));
	shell("rm -f heat.perfd*");
	example_write("heat.perfd", function);
	add_trips(trips);
	return shell_output("COLUMNS=200 perfd report heat.perfd --uarch skylake");
}

Test(shown_counts, short_runs_that_start_afresh_are_bound_by_their_overlap)
{
	g_autofree char *short_runs = report_on_chain(true, 10);
	g_autofree char *long_runs = report_on_chain(true, 100000);
	g_autofree char *one_chain = report_on_chain(false, 10);

	expect_text(short_runs, " 2.0 overlap");
	expect_text(long_runs, " 6.0 recurrence");
	expect_text(one_chain, " 6.0 recurrence");
}

Test(shown_counts, instruction_samples_give_ipc_at_every_level)
{
	write_example();
	example_alter("heat.perfd", "INSERT INTO samples SELECT 2, 0, thread, site, caller, count, "
				    "3 * weight FROM samples");

	g_autoptr(json_t) report = shell_json("perfd report --json -i heat.perfd");
	g_autoptr(json_t) blocks = shell_json("perfd blocks --json -i heat.perfd");
	cr_expect_float_eq(member_of_hottest(report, "loops", "ipc", "value"), 1.5, 1e-6);
	cr_expect_float_eq(member_of_hottest(report, "functions", "ipc", "value"), 1.5, 1e-6);
	cr_expect_float_eq(member_of_hottest(report, "lines", "ipc", "value"), 1.5, 1e-6);
	cr_expect_float_eq(member_of_hottest(blocks, "blocks", "ipc", "value"), 1.5, 1e-6);
}

Test(shown_counts, a_short_loop_in_a_callee_is_counted_by_its_callers_registers)
{
#ifndef __x86_64__
	cr_skip_test("needs x86-64");
#endif
	if (geteuid() != 0)
		cr_skip_test("needs root");

	g_autoptr(json_t) truth =
		shell_json("perfd record --event cpu-clock --frequency 2000 -o run.perfd "
			   "-- \"$BUILD/workloads/shapes-gcc-O2\" 1s callee");
	g_autoptr(json_t) report = shell_json("perfd report --json -i run.perfd");
	double iterations = json_number_value(
		json_object_get(json_array_get(json_object_get(truth, "loops"), 0), "iterations"));

	cr_expect_float_eq(member_of_hottest(report, "loops", "iterations", "value") / iterations,
			   1, 0.1);
	cr_expect_float_eq(member_of_hottest(report, "loops", "trips", "value"), 100, 1e-6);
}
