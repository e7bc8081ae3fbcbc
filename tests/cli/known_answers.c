/* The figures of published MAQAO and llvm-mca pages, for the code that those pages list. */
#include <criterion/criterion.h>
#include <math.h>

#include "tests/support/expect.h"
#include "tests/support/shell.h"

#ifdef __x86_64__

#define REFERENCE "\"$ROOT/../shared/reference\""

TestSuite(known_answers, .init = scratch_enter, .fini = scratch_leave);

static json_t *analyze(const char *name, const char *options)
{
	if (!shell_succeeds("test -d " REFERENCE))
		cr_skip_test("the reference listings are not beside the repository");
	shell("as " REFERENCE "/%s.s -o code.o", name);
	return shell_json("perfd analyze code.o --json %s", options);
}

static json_t *first(const json_t *object, const char *list)
{
	return json_array_get(json_object_get(object, list), 0);
}

static void expect_fp_percent(const json_t *path, const char *row, const char *figure, int percent)
{
	json_t *rows = json_object_get(json_object_get(path, "vectors"), "fp");
	json_t *value = json_object_get(json_object_get(rows, row), figure);

	cr_expect(json_is_real(value));
	cr_expect_eq((int)(100 * json_real_value(value) + 1e-6), percent, "%s of %s", figure, row);
}

Test(known_answers, stream)
{
	g_autoptr(json_t) document = analyze("maqao-stream", "--function stream_add");
	json_t *function = first(document, "functions");
	json_t *loops = json_object_get(document, "loops");

	expect_members(function, "{'instructions': 72}");
	expect_members(json_object_get(function, "outside_loops"),
		       "{'instructions': 60, 'bytes': 253, 'stack_references': 4, 'registers':"
		       "{'general': 14, 'mmx': 0, 'xmm': 0, 'ymm': 0, 'zmm': 0}}");
	cr_assert_eq(json_array_size(loops), 2);
	expect_members(first(json_array_get(loops, 0), "paths"),
		       "{'instructions': 6, 'flop': 4, 'bytes_loaded': 64, 'vectorization': 1.0}");
	expect_members(first(json_array_get(loops, 1), "paths"),
		       "{'instructions': 6, 'flop': 1, 'bytes_loaded': 16, 'vectorization': 0.0}");
}

Test(known_answers, haccmk)
{
	static const char *const rows[] = { "all",     "load", "store",	   "mul",
					    "add-sub", "fma",  "div/sqrt", "other" };
	static const int ratios[] = { 71, 50, 0, 100, 64, 100, 100, 67 };
	static const int efficiencies[] = { 28, 6, 50, 22, 50, 50 };
	g_autoptr(json_t) document =
		analyze("maqao-haccmk", "--function Step10_orig --uarch sapphirerapids");
	json_t *outside = json_object_get(first(document, "functions"), "outside_loops");

	expect_members(first(document, "functions"), "{'instructions': 188}");
	cr_expect_eq(json_array_size(json_object_get(document, "loops")), 1);
	expect_members(first(first(document, "loops"), "paths"), "{'instructions': 43}");
	expect_members(outside,
		       "{'instructions': 145, 'bytes': 746, 'stack_references': 2, 'registers':"
		       "{'general': 12, 'mmx': 0, 'xmm': 13, 'ymm': 15, 'zmm': 0}}");
	cr_expect_eq(lround(100 * json_real_value(json_object_get(outside, "add_sub_to_mul"))),
		     357);
	for (guint i = 0; i < G_N_ELEMENTS(ratios); i++)
		expect_fp_percent(outside, rows[i], "ratio", ratios[i]);
	for (guint i = 0; i < G_N_ELEMENTS(efficiencies); i++)
		expect_fp_percent(outside, rows[i + 1], "efficiency", efficiencies[i]);
}

Test(known_answers, jhash)
{
	g_autoptr(json_t) document = analyze("mca-jhash", "--timeline --uarch skylake");
	json_t *function = first(document, "functions");

	expect_members(function, "{'instructions': 106}");
	expect_members(json_object_get(function, "timeline"),
		       "{'iterations': 1, 'instructions': 106}");
}

#endif
