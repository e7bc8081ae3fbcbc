#include <criterion/criterion.h>

#include "tests/support/expect.h"
#include "tests/support/shell.h"

#ifdef __x86_64__

#define SCALAR "gcc -O2 -fno-tree-vectorize"

TestSuite(analyze, .init = scratch_enter, .fini = scratch_leave);

static void build(const char *compiler)
{
	shell("%s -g -c \"$ROOT/tests/programs/loops/pages.c\" -o pages.o", compiler);
}

/* Its chief loop comes first. */
static json_t *loops_of(const char *function)
{
	g_autoptr(json_t) document =
		shell_json("perfd analyze pages.o --uarch skylake --json --function %s", function);

	return json_incref(json_object_get(document, "loops"));
}

static json_t *first_path(const json_t *loops)
{
	return json_array_get(json_object_get(json_array_get(loops, 0), "paths"), 0);
}

static void expect_version(const char *function, guint index, const char *members)
{
	g_autoptr(json_t) loops = loops_of(function);

	expect_members(json_object_get(json_array_get(loops, index), "version"), members);
}

Test(analyze, counts_the_work_of_scalar_and_vector_loops)
{
	build(SCALAR);
	g_autoptr(json_t) scalar = loops_of("triad");
	build("gcc -O3 -mavx2 -mfma");
	g_autoptr(json_t) vector = loops_of("triad");

	expect_members(first_path(scalar),
		       "{'flop': 2, 'bytes_loaded': 16, 'bytes_stored': 8, 'vectorization': 0.0}");
	expect_members(first_path(vector),
		       "{'flop': 8, 'bytes_loaded': 64, 'bytes_stored': 32, 'vectorization': 1.0}");
}

Test(analyze, masks_and_copies_of_scalar_code_are_not_vector_work)
{
	build(SCALAR);
	g_autoptr(json_t) loops = loops_of("sum_magnitudes");

	expect_members(first_path(loops), "{'flop': 2, 'vectorization': 0.0}");
}

Test(analyze, sorts_streams_by_stride)
{
	build(SCALAR);
	g_autoptr(json_t) mixed = loops_of("sum_mixed");
	g_autoptr(json_t) points = loops_of("move_points");

	expect_members(first_path(mixed),
		       "{'strides': {'0': 0, '1': 1, 'n': 1, 'unknown': 1, 'indirect': 1},"
		       "'access_efficiency': 0.5625}");
	expect_members(first_path(points),
		       "{'strides': {'0': 0, '1': 2, 'n': 0, 'unknown': 0, 'indirect': 0}}");
}

Test(analyze, groups_a_main_loop_with_its_tail)
{
	build("clang -O2 -mavx2 -mllvm -force-vector-interleave=4");
	expect_version("triad", 0,
		       "{'role': 'main', 'source_iterations': 16, 'vector_factor': 4,"
		       "'unroll_factor': 4}");
	expect_version("triad", 1, "{'role': 'tail', 'vector_factor': 1}");
}

Test(analyze, finds_factors_without_a_sibling)
{
	build("gcc -O3");
	expect_version("triad", 0, "{'source_iterations': 2, 'vector_factor': 2}");
	expect_version("add_integers", 0, "{'source_iterations': 4, 'vector_factor': 4}");
	build(SCALAR " -funroll-loops --param max-unroll-times=4");
	expect_version("triad", 0, "{'source_iterations': 4, 'unroll_factor': 4}");
}

Test(analyze, does_not_take_fields_or_gaps_for_iterations)
{
	build(SCALAR);
	expect_version("move_points", 0, "{'role': 'only', 'source_iterations': 1}");
	expect_version("sum_mixed", 0, "{'source_iterations': 1}");
	shell("strip -g pages.o");
	expect_version("move_points", 0, "{'source_iterations': null}");
}

Test(analyze, names_a_chain_through_memory_and_its_line)
{
	build(SCALAR);
	g_autofree char *text = shell_output("perfd analyze pages.o --function prefix_sum");

	expect_text(text, "The longest recurrence: 3 instructions");
	expect_text(text, "pages.c:39  through memory");
	expect_text(text, "a[i] = a[i - 1] + 1;");
	expect_text(text, "assumes that data is in L1");
}

Test(analyze, lists_every_function_and_loop_once)
{
	shell(SCALAR
	      " -g -shared -fPIC -nostdlib \"$ROOT/tests/programs/loops/pages.c\" -o lib.so");
	g_autoptr(json_t) document = shell_json("perfd analyze lib.so --json --uarch ZNVER3");
	g_autofree char *text = shell_output("perfd analyze lib.so");
	json_t *loops = json_object_get(document, "loops");

	expect_members(document, "{'uarch': 'znver3'}");
	cr_expect_eq(json_array_size(json_object_get(document, "functions")), 6);
	cr_assert_eq(json_array_size(loops), 6);
	for (guint i = 0; i < 6; i++)
		cr_expect_eq(json_integer_value(json_object_get(json_array_get(loops, i), "id")),
			     i + 1);
	expect_text(text, "6 functions");
	expect_text(text, "5 scalar floating-point");
}

Test(analyze, pages_fit_80_columns)
{
	build("gcc -O3 -march=skylake-avx512");
	g_autofree char *text = shell_output(
		"COLUMNS=80 perfd analyze pages.o --function sum_mixed --timeline --uarch znver4");
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	expect_text(text, "Average wait times");
	for (char **line = lines; *line; line++)
		cr_expect_leq(g_utf8_strlen(*line, -1), 80, "%s", *line);
}

Test(analyze, marks_what_a_core_cannot_run)
{
	build("gcc -O3 -march=skylake-avx512 -mprefer-vector-width=512");
	g_autofree char *text =
		shell_output("perfd analyze pages.o --function triad --uarch znver2");

	expect_text(text, "that Zen 2 cannot run");
}

Test(analyze, refuses_bad_requests)
{
	build(SCALAR);
	shell_expect_error(2, "name an executable", "perfd analyze");
	shell_expect_error(2, "znver3", "perfd analyze pages.o --uarch pentium");
	shell_expect_error(2, "--function", "perfd analyze pages.o --timeline");
	shell_expect_error(2, "--function", "perfd analyze pages.o --loop 1");
	shell_expect_error(1, "missing.o", "perfd analyze missing.o");
	shell_expect_error(1, "no function 'nothing'", "perfd analyze pages.o --function nothing");
	shell_expect_error(1, "no loop 9", "perfd analyze pages.o --function triad --loop 9");
	shell_expect_error(1, "the limit is 10000 rows",
			   "perfd analyze pages.o --function triad --iterations 2000000000");
}

#endif
