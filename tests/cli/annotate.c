#include <criterion/criterion.h>

#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

static void set_up(void)
{
	scratch_enter();
	example_write("heat.perfd", NULL);
	example_write_source();
}

TestSuite(annotate, .init = set_up, .fini = scratch_leave);

static void expect_output(const char *options, const char *part)
{
	g_autofree char *text = shell_output("perfd annotate heat.perfd %s", options);

	expect_text(text, part);
}

Test(annotate, inlined_time_shows_on_the_calling_line_and_in_its_loops)
{
	expect_output("", "   2.0%   2.0%     3        int i = 0;\n"
			  "                     ┌ loop 2: 78.0%\n"
			  "   8.0%   8.0%     4 │      for (; i < N; i++) {\n"
			  "                     │┌ loop 1: 70.0%\n"
			  "  10.0%  10.0%     5 ││         for (int j = 0; j < N; j++)\n"
			  "  60.0%  10.0%     6 │└             x = scale(x) + 1;\n"
			  "                   7 └      }\n"
			  "                   8        return x; }\n");
	expect_output("--asm", "(line inferred)");
	expect_output("", "  50.0%     2      return x * K;\n");
}

Test(annotate, line_ends_and_a_byte_order_mark_change_nothing)
{
	g_autofree char *clean = shell_output("perfd annotate heat.perfd");

	shell("{ printf '\\357\\273\\277'; sed 's/$/\\r/' heat.c | head -c -2; } > dos; mv dos "
	      "heat.c");
	g_autofree char *dos = shell_output("perfd annotate heat.perfd");

	cr_expect_str_eq(dos, clean);
}

Test(annotate, source_stays_text)
{
	shell("sed -i 's/int i = 0;/\\xe9 \\x1b[31m \xe5\xa4\xa7/' heat.c");
	expect_output("", "\\xe9 \\x1b[31m \xe5\xa4\xa7\n");
}

Test(annotate, asm_puts_instructions_under_their_lines)
{
	expect_output("--asm", "                 │┌ loop 1: 70.0%\n"
			       "                 ││ heat.c:6  x = scale(x) + 1;\n"
			       "                 ││ ↳ scale.h:2  return x * K;\n"
			       "  50.0%   0x1004 ││     mulsd %xmm1, %xmm0\n");
	expect_output("--asm", "0x100e │└     jne 0x1004\n");
}

Test(annotate, source_that_cannot_be_read_gives_assembly_and_the_reason)
{
	shell("rm heat.c");
	expect_output("", "No such file or directory");
	expect_output("", "50.0%   0x1004 ││     mulsd");
	shell("mkfifo heat.c");
	expect_output("", "not a regular file");
	shell("rm heat.c; truncate -s 1G heat.c");
	expect_output("--file heat.c", "larger than 64 MiB");
}

Test(annotate, a_source_map_finds_moved_source_by_whole_folder_names)
{
	shell("mkdir 'new place'; mv heat.c 'new place'");
	expect_output("--source-map /=/nowhere --source-map \"$(pwd -P)/=new place\"",
		      "int i = 0;");
	expect_output("--source-map \"$(pwd -P)/hea=new place/hea\"", "Cannot read");
}

Test(annotate, says_when_the_source_is_not_what_was_built)
{
	example_alter("heat.perfd", "UPDATE modules SET modified_us = 1");
	shell("sed -i '6,$d' heat.c");
	expect_output("", "heat.c is newer than heat");
	expect_output("", "(past the end of the file)");
}

Test(annotate, a_function_or_file_is_found_as_a_user_would_name_it)
{
	expect_output("--function RELAX", "80.0% in relax");
	expect_output("--function scale", "80.0% in relax");
	expect_output("--file ./scale.h", "50.0%     2");
}

Test(annotate, json_gives_self_and_total_for_each_line)
{
	g_autoptr(json_t) document = shell_json("perfd annotate heat.perfd --json --asm");
	json_t *relax = json_array_get(json_object_get(document, "functions"), 0);
	json_t *own = json_array_get(json_object_get(relax, "files"), 0);

	expect_members(json_array_get(json_object_get(own, "lines"), 3),
		       "{'line': 6, 'self': 0.1, 'total': 0.6}");
	expect_members(json_array_get(json_object_get(relax, "instructions"), 2),
		       "{'address': '0x1004', 'line': 2, 'loop': 1, 'self': 0.5}");
}
