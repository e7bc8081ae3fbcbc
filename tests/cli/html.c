/* What the HTML page holds, read from the file. tests/ecosystem/test_page.py has a browser draw it.
 */
#include <criterion/criterion.h>

#include "store/series.h"
#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#define DATA_BEGINS "<script id=\"data\" type=\"application/json\">"

static void prepare(void)
{
	scratch_enter();
	example_write("p", NULL);
	example_write_source();
}

TestSuite(html, .init = prepare, .fini = scratch_leave);

/* As a browser reads it: up to the first `<`, which must begin the element's end. */
static json_t *page_data(const char *arguments)
{
	g_autofree char *page = shell_output("perfd export --format html %s", arguments);
	const char *begin = strstr(page, DATA_BEGINS) + strlen(DATA_BEGINS);
	const char *end = strchr(begin, '<');
	json_t *data = json_loadb(begin, end - begin, 0, NULL);

	cr_assert(data && g_str_has_prefix(end, "</script>"));
	return data;
}

/* By a path such as "code/0/files". */
static json_t *at(json_t *value, const char *path)
{
	g_auto(GStrv) steps = g_strsplit(path, "/", 0);

	for (char **step = steps; *step; step++)
		value = json_is_array(value)
				? json_array_get(value, g_ascii_strtoull(*step, NULL, 10))
				: json_object_get(value, *step);
	cr_assert(value, "the data has no %s", path);
	return value;
}

static void add_history(const char *function, guint loop, Series series)
{
	g_autoptr(GBytes) bytes = series_encode(&series);
	g_autoptr(GString) sql = g_string_new(NULL);

	g_string_printf(
		sql, "INSERT INTO history VALUES ((SELECT count(*) FROM history), %s, %u, %u, x'",
		function, loop, series.doublings);
	for (gsize i = 0; i < g_bytes_get_size(bytes); i++)
		g_string_append_printf(sql, "%02x",
				       ((const guint8 *)g_bytes_get_data(bytes, NULL))[i]);
	example_alter("p", g_string_append(sql, "')")->str);
}

Test(html, it_says_when_it_holds_source_and_can_leave_it_out)
{
	g_auto(Outcome) with = shell_try("perfd export p --format html");
	g_auto(Outcome) without = shell_try("perfd export p --format html --no-source");

	expect_text(with.out, "x = scale(x) + 1;");
	expect_text(with.err, "holds source code from 2 files");
	expect_text(without.out, "mulsd");
	cr_expect_null(strstr(without.out, "scale(x)"));
	cr_expect_null(strstr(without.out, "x * K"));
	cr_expect_str_empty(without.err);
}

Test(html, an_instruction_leads_to_each_line_of_its_inline_chain)
{
	g_autoptr(json_t) data = page_data("p");

	cr_expect_str_eq(json_string_value(at(data, "code/0/instructions/2/0")), "0x1004");
	cr_expect_eq(json_integer_value(at(data, "code/0/instructions/2/2")), 2);
	expect_members(at(data, "code/0"), "{'places': [[0, 3, null], [0, 4, null], [1, 2, 3], "
					   "[0, 6, null], [0, 5, null], [0, 8, null]]}");
}

Test(html, an_inner_loop_is_one_node_of_the_graph_around_it)
{
	g_autoptr(json_t) data = page_data("p --uarch skylake");
	json_t *outer = at(data, "report/loops/1/page/graph");

	expect_members(at(data, "report/loops/0/page/graph/0"),
		       "{'instructions': 4, 'self': 0.7, 'exits': true, 'successors': [0]}");
	cr_expect_eq(json_array_size(outer), 3);
	expect_members(at(outer, "0"), "{'line': 4, 'exits': false, 'successors': [1]}");
	expect_members(at(outer, "1"), "{'loop': 1, 'self': 0.7, 'successors': [2], 'paths': [0]}");
	expect_members(at(outer, "2"), "{'exits': true, 'successors': [0]}");
}

Test(html, a_loop_has_its_share_of_each_thread)
{
	example_alter("p", "INSERT INTO samples VALUES (0, 0, 1, 2, 0, 50, 50000000)");
	g_autoptr(json_t) data = page_data("p");

	expect_members(at(data, "threads"), "{'cpu_seconds': [0.85, 0.2]}");
	expect_members(at(data, "threads/loops/0"), "{'loop': 1, 'shares': [0.8235, 0.25]}");
}

Test(html, a_loop_has_its_share_of_each_bucket_of_time)
{
	add_history("NULL", 0, (Series){ 1, { 400000000, 0, 600000000 } });
	add_history("0", 1, (Series){ 0, { 60000000, 40000000, [5] = 600000000 } });
	g_autoptr(json_t) data = page_data("p");
	g_autoptr(json_t) one_thread = page_data("p --thread 100");

	expect_members(at(data, "time"), "{'bucket_seconds': 0.25, 'cpu_seconds': [0.4, 0.0, 0.6], "
					 "'loops': [{'loop': 1, 'shares': [0.25, 0.0, 1.0]}]}");
	cr_expect(json_is_null(at(one_thread, "time")));
}

Test(html, merged_profiles_lie_on_one_time_line)
{
	add_history("NULL", 0, (Series){ 0, { 400000000, 600000000 } });
	add_history("0", 1, (Series){ 0, { 400000000 } });
	example_alter("p", "UPDATE session SET elapsed_seconds = 0.25");
	shell("cp p later");
	example_alter("later", "UPDATE session SET started_us = started_us + 125000");
	shell("perfd merge later p -o both");
	g_autoptr(json_t) data = page_data("both");

	expect_members(at(data, "time"),
		       "{'bucket_seconds': 0.125, 'cpu_seconds': [0.4, 1.0, 0.6], "
		       "'loops': [{'loop': 1, 'shares': [1.0, 0.4, 0.0]}]}");
}

Test(html, history_of_a_loop_that_is_not_there_is_refused)
{
	add_history("0", 2, (Series){ 0 });
	shell_expect_error(1, "history is out of range", "perfd export p --format html");
}

Test(html, ceilings_are_the_cores_known_peaks)
{
	g_autoptr(json_t) data = page_data("p --uarch skylake");

	/* Each cycle at 3 GHz: two FMAs on four doubles; two loads and a store of 32 bytes. */
	expect_members(at(data, "roofline/ceilings/1"), "{'name': 'Vector FP64', 'value': 48.0}");
	expect_members(at(data, "roofline/ceilings/3"), "{'name': 'L1 cache', 'value': 288.0}");
}

Test(html, no_name_can_end_the_data)
{
	g_autoptr(Function) function = example_function();

	g_free(function->name);
	function->name = g_strdup("</script><!--\"'\xff");
	example_write("odd", function);
	g_autoptr(json_t) data = page_data("odd");

	cr_expect_str_eq(json_string_value(at(data, "report/functions/0/name")),
			 "</script><!--\"'\uFFFD");
}
