/* `perfd loop` and `perfd function`, on the example profile. */
#include <criterion/criterion.h>

#include "store/function_codec.h"
#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

static void set_up(void)
{
	scratch_enter();
	example_write("heat.perfd", NULL);
	example_write_source();
}

static void set_cpu(const char *vendor, guint family, guint model)
{
	g_autofree char *sql = g_strdup_printf(
		"UPDATE session SET cpu_vendor = '%s', cpu_family = %u, cpu_model = %u", vendor,
		family, model);

	example_alter("heat.perfd", sql);
}

TestSuite(pages, .init = set_up, .fini = scratch_leave);

Test(pages, a_loop_has_its_coverage_source_chain_and_rows)
{
	g_autofree char *text = shell_output("perfd loop 1 heat.perfd --uarch skylake");

	expect_text(text, "Loop 1 in relax");
	expect_text(text, "70.0% (700 ms)");
	expect_text(text, "┌ loop 1: 70.0%");
	expect_text(text, "The longest recurrence: 2 instructions, 8 cycles over 1 iteration");
	expect_text(text, "50.0%  0x1004   *  mulsd");
	expect_text(text, "scale.h:2");
}

Test(pages, an_outer_loop_has_a_row_for_its_inner_loop_and_counts_it_apart)
{
	g_autofree char *text = shell_output("perfd loop 2 heat.perfd --uarch skylake | tr -s ' '");

	expect_text(text, "Coverage 8.0% in its own code, 78.0% (780 ms) with inner loops\n");
	expect_text(text, "\n 2 8.0% 78.0% heat.c:4-7 - 1 outermost\n"
			  " └ 1 70.0% 70.0% heat.c:5-6 0% 8.0 recurrence 1 innermost\n");
	expect_text(text, "One iteration, without the loops inside\n Size 3 instructions");
}

/* `relax_1` and so on, each with fewer samples than the one before. The first is in a library. */
static void write_with_namesakes(const char *path, guint count)
{
	g_autoptr(ProfileWriter) writer = profile_writer_create(path, &example_session, NULL);

	example_put_rows(writer, NULL);
	profile_writer_put_module(writer, 2, &(ModuleRow){ .path = "/lib/libheat.so" });
	for (guint i = 1; i <= count; i++) {
		g_autoptr(Function) function = example_function();
		SiteRow site = { i == 1 ? 2 : 0, (gint)i, function->entry };

		g_free(function->name);
		function->name = g_strdup_printf("relax_%u", i);
		g_autoptr(GBytes) encoded = function_encode(function);

		profile_writer_put_function(writer, i, site.module, encoded);
		profile_writer_put_site(writer, 6 + i, &site);
		profile_writer_add_samples(
			writer, &(SampleRow){ .site = 6 + i, .count = 50 - i, .weight = 50 - i });
	}
	cr_assert(profile_writer_commit(writer, false, NULL));
}

Test(pages, a_function_names_the_others_that_match_hottest_first)
{
	write_with_namesakes("few", 2);
	write_with_namesakes("many", 7);
	g_autofree char *few = shell_output("COLUMNS=200 perfd function rela few");
	g_autofree char *many = shell_output("COLUMNS=200 perfd function rela many");
	g_autofree char *whole = shell_output("perfd function relax many");

	expect_text(few, "Function relax\n");
	expect_text(few, "Also matches relax_1 in libheat.so; relax_2\n");
	expect_text(many,
		    "relax_1 in libheat.so; relax_2; relax_3; relax_4; relax_5; and 2 more\n");
	cr_expect_null(strstr(whole, "Also matches"));
}

Test(pages, json_has_each_instructions_time_and_cost)
{
	g_autoptr(json_t) document =
		shell_json("perfd loop 0x1008 -i heat.perfd --uarch skylake --json");
	json_t *loop = json_object_get(document, "loop");
	json_t *path = json_array_get(json_object_get(loop, "paths"), 0);

	expect_members(loop, "{'id': 1, 'path_count': 1}");
	expect_members(path, "{'instructions': 4, 'flop': 2, 'cycles': 8.0, 'share': 1.0}");
	expect_members(json_array_get(json_object_get(path, "rows"), 0),
		       "{'address': '0x1004', 'self': 0.5, 'latency': 4, 'line': 2,"
		       "'ports': {'P0': 0.5, 'P1': 0.5}}");
}

Test(pages, a_function_tags_its_instructions_by_loop)
{
	g_autofree char *text = shell_output("perfd function RELAX heat.perfd --uarch skylake");

	expect_text(text, "2.0% outside its loops");
	expect_text(text, "2   8.0%  0x1002");
	expect_text(text, "1  50.0%  0x1004");
	expect_text(text, "Outside its loops");
}

Test(pages, the_timeline_draws_each_iteration)
{
	g_autofree char *text =
		shell_output("perfd loop 1 heat.perfd --uarch skylake --iterations 2");

	expect_text(text, "[0,0]  DeeeeER");
	expect_text(text, "[0,1]  D====eeeeER");
	expect_text(text, "[1,3]");
	cr_expect_null(strstr(text, "[2,0]"));
}

Test(pages, the_model_is_that_of_the_profiled_cpu_or_the_nearest)
{
	set_cpu("AuthenticAMD", 25, 1);
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");
	set_cpu("AuthenticAMD", 40, 1);
	g_autofree char *text = shell_output("perfd loop 1 heat.perfd");

	expect_members(report, "{'uarch': 'znver3', 'uarch_is_nearest': false, 'vectorized': 0.0}");
	expect_text(text, "(the nearest model)");
}

Test(pages, off_x86_only_the_function_page_is_there)
{
	set_cpu("", 0, 0);
	g_autofree char *text = shell_output("perfd function relax heat.perfd");

	shell_expect_error(1, "loop pages are not available", "perfd loop 1 heat.perfd");
	expect_text(text, "did not run on an x86-64 CPU");
	expect_text(text, "Source: ");
}

Test(pages, refuse_bad_names)
{
	shell_expect_error(2, "name a loop", "perfd loop");
	shell_expect_error(2, "not by 'relax'", "perfd loop relax heat.perfd");
	shell_expect_error(1, "no loop 3", "perfd loop 3 heat.perfd --uarch skylake");
	shell_expect_error(1, "no function 'absent'", "perfd function absent heat.perfd");
}
