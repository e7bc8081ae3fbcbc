/* The figures of published MAQAO and llvm-mca pages, for the code that those pages list. */
#include <criterion/criterion.h>
#include <math.h>

#include "analyze/model/model.h"
#include "analyze/model/ports.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#ifdef __x86_64__

#define REFERENCE "\"$ROOT/../shared/reference\""

TestSuite(known_answers, .init = scratch_enter, .fini = scratch_leave);

#define PAGE_PORTS 12

static void require_reference(void)
{
	if (!shell_succeeds("test -d " REFERENCE))
		cr_skip_test("the reference listings are not beside the repository");
}

static json_t *analyze(const char *name, const char *options)
{
	require_reference();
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

/* A row gives a share for each port. Those of one kind with equal shares are taken as one
 * uop's choices. */
static void add_demand(PortDemand *demand, char **shares)
{
	/* Arithmetic, load, and store data and address. */
	const char *kinds = "AALLDAASSDAL";
	guint32 taken = 0;

	for (guint i = 0; i < PAGE_PORTS; i++) {
		double share = g_ascii_strtod(shares[i], NULL);
		PortUse use = { 0 };

		for (guint j = i; share > 0 && j < PAGE_PORTS; j++)
			if (g_ascii_strtod(shares[j], NULL) == share && kinds[j] == kinds[i])
				use.ports |= (1U << j) & ~taken;
		taken |= use.ports;
		use.uops = lround(share * __builtin_popcount(use.ports));
		if (use.uops)
			ports_demand(demand, &use, 1, 1);
	}
}

static void expect_bounds_of_rows(const char *name, guint count, Bounds expected)
{
	require_reference();
	g_autofree char *text = shell_output("grep -m1 -A%u '^Instruction | Nb FU' " REFERENCE
					     "/%s.txt | tail -n %u",
					     count + 1, name, count);
	g_auto(GStrv) rows = g_strsplit(g_strchomp(text), "\n", 0);
	PortDemand demand = { 0 };
	Bounds found = { 0 };

	for (char **row = rows; *row; row++) {
		g_auto(GStrv) cells = g_strsplit(*row, "|", 0);

		cr_assert_geq(g_strv_length(cells), PAGE_PORTS + 4);
		found.uops += g_ascii_strtod(cells[1], NULL);
		if (strstr(cells[0], "DIV") || strstr(cells[0], "SQRT"))
			found.divide += g_ascii_strtod(cells[PAGE_PORTS + 3], NULL);
		add_demand(&demand, cells + 2);
	}
	cr_expect_eq(found.uops, expected.uops);
	cr_expect_eq(found.divide, expected.divide);
	cr_expect_float_eq(found.uops / uarch_issue_width(uarch_find("sapphirerapids")),
			   expected.front_end, 0.005);
	cr_expect_float_eq(ports_spread(&demand, found.port_cycles), expected.dispatch, 0.005);
}

Test(known_answers, bounds_from_the_pages_own_rows)
{
	expect_bounds_of_rows("maqao-stream", 60,
			      (Bounds){ .uops = 62, .front_end = 10.33, .dispatch = 6 });
	expect_bounds_of_rows(
		"maqao-haccmk", 145,
		(Bounds){ .uops = 150, .front_end = 25, .dispatch = 34, .divide = 34 });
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
