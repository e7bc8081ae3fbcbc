/* The advice to vectorize, and to use wider vectors. */
#include <criterion/criterion.h>

#include "cli/view/advice/advice.h"
#include "cli/view/analysis.h"
#include "cli/view/binary.h"
#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/shell.h"

TestSuite(advice_vectors, .init = kernel_set_up, .fini = scratch_leave);

Test(advice_vectors, widens_avx2_only_for_a_core_that_runs_512_bits_whole)
{
	const char *source = "void kernel(float *restrict a, float *b, long n) {\n"
			     "  for (long i = 0; i < n; i++) a[i] = (b[i] + 1) * b[i];\n"
			     "}\n";

	compile_kernel("gcc -O3 -march=x86-64-v3", source);
	g_autoptr(json_t) whole = analyze_kernel("k.so", "znver5");
	g_autoptr(json_t) halves = analyze_kernel("k.so", "znver4");

	expect_members(find_advice(whole, "wider"), "{'gain': 2.0, 'line': 2}");
	cr_expect_not(find_advice(halves, "wider"));

	compile_kernel("gcc -O3 -march=x86-64-v4 -mprefer-vector-width=512", source);
	g_autoptr(json_t) widest = analyze_kernel("k.so", "znver5");

	cr_expect_not(find_advice(widest, "wider"));
}

Test(advice_vectors, offers_masks_only_where_a_condition_chooses_values)
{
	static const struct {
		const char *body;
		bool is_advised;
	} cases[] = {
		{ "if (a[i] > 0) out[i] = a[i] / b[i];", true },
		{ "if (a[i] > 0) out[m++] = a[i] / b[i];", false },
		{ "if (a[i] > 0) out[i] = s = s / b[i];", false },
		{ "if (a[i] > s) { s = a[i]; out[i] = 1 / b[i]; }", false },
		{ "if (a[i] > 9) break; if (a[i] > 0) out[i] = a[i] / b[i];", false },
		{ "long j = i; if (a[i] > 0) { j += m; out[i] = 1 / a[i]; }"
		  "c[i] = (b[j] / 3 + b[j + 1] / 5 + b[j + 2] / 7) / (b[j + 3] / 11 - a[i]);",
		  false },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *source = g_strdup_printf(
			"void kernel(double *restrict out, double *restrict c, double *a, double "
			"*b, "
			"long n, long m, double s) { for (long i = 0; i < n; i++) { %s } }",
			cases[i].body);

		compile_kernel("gcc -O2", source);
		cr_expect_eq(advises("mask"), cases[i].is_advised, "%s", cases[i].body);
	}
}

Test(advice_vectors, offers_wider_vectors_to_code_that_was_written_for_narrow_ones)
{
	const char *source = "typedef float V __attribute__((vector_size(BYTES)));\n"
			     "#define STEP p = p * x + q; q = q * x - x; r = r * x + p;\n"
			     "void kernel(V *a, V *out, int *list, long n) {\n"
			     "  for (long i = 0; i < n; i++) {\n"
			     "    V x = a[list[i]], p = x, q = x + x, r = q; STEP STEP STEP STEP\n"
			     "    out[list[i]] = p + q + r; } }\n";

	compile_kernel("gcc -O2 -DBYTES=16", source);
	cr_expect(advises("wider"));

	compile_kernel("gcc -O2 -mavx -DBYTES=32", source);
	g_autoptr(json_t) whole = analyze_kernel("k.so", "znver5");
	g_autoptr(json_t) halves = analyze_kernel("k.so", "znver4");

	cr_expect(find_advice(whole, "wider"));
	cr_expect_not(find_advice(halves, "wider"));
}

Test(advice_vectors, expects_nothing_from_vectorizing_a_search)
{
	compile_kernel("gcc -O2", "long kernel(int *a, int *b) { long i = 0;\n"
				  "  while (a[i] + 3 != (b[i] ^ 5)) i++;\n"
				  "  return i; }\n");
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	g_autoptr(Diagnosis) diagnosis =
		view_diagnose(view, view->loops->pdata[0], DIAGNOSE_POTENTIAL);

	cr_expect_eq(diagnosis->potential[REWRITE_FULLY_VECTORIZED], 1);
}

Test(advice_vectors, tells_records_from_an_unrolled_loop)
{
	compile_kernel(
		"gcc -O2 -fno-tree-vectorize",
		"void kernel(double *restrict a, double *b, long n) {\n"
		"  for (long i = 0; i < n; i += 3) {\n"
		"    a[i] = b[i] * 3; a[i + 1] = b[i + 1] * 3; a[i + 2] = b[i + 2] * 3; } }\n");
	cr_expect(advises("vectorize"));
	cr_expect_not(advises("records"));

	compile_kernel(
		"gcc -O2 -fno-tree-vectorize",
		"void kernel(double *restrict a, double *b, long n) {\n"
		"  for (long i = 0; i < n; i++) a[i] = b[3 * i] * b[3 * i + 1] + b[3 * i + 2]; "
		"}\n");
	cr_expect_not(advises("vectorize"));
	cr_expect(advises("records"));

	compile_kernel(
		"gcc -O2 -fno-tree-vectorize",
		"void kernel(double *restrict a, double *x, double *y, double *z, long n) {\n"
		"  for (long i = 0; i < n; i++) {\n"
		"    a[3 * i] = x[i]; a[3 * i + 1] = y[i]; a[3 * i + 2] = z[i]; } }\n");
	cr_expect_not(advises("vectorize") || advises("records"));
}

/* Three arrays that are written and three that are read make 12 pairs, and two of each make 5. */
Test(advice_vectors, asks_for_the_simd_directive_where_gcc_would_not_test_so_many_arrays)
{
	const char *source =
		"void kernel(double *x, double *y, double *z, double *a, double *b, double *c,\n"
		"    long n) {\n"
		"  for (long i = 0; i < n; i++) {\n"
		"    x[i] += a[i]; if (THIRD) z[i] += c[i];\n"
		"    y[i] = b[i] > 0 ? 1 / b[i] : 0; } }\n";

	compile_kernel("gcc -O2 -DTHIRD=1", source);
	g_autoptr(json_t) many = analyze_kernel("k.so", "znver3");

	compile_kernel("gcc -O2 -DTHIRD=0", source);
	g_autoptr(json_t) few = analyze_kernel("k.so", "znver3");

	cr_assert(find_advice(many, "mask") && find_advice(few, "mask"));
	expect_text(json_string_value(json_object_get(find_advice(many, "mask"), "text")),
		    "more arrays than gcc will test");
	expect_text(json_string_value(json_object_get(find_advice(few, "mask"), "text")),
		    "If the loop stays scalar");
}

/* The gain of a kind of advice, for a loop that was sampled and runs so many trips; 1 for none. */
static double gain_in_runs(const char *kind, double trips)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const LoopView *loop = g_ptr_array_index(view->loops, 0);
	const BodyView *body = view_loop_body(view, loop);
	LoopFacts facts = { .function = loop->function->code,
			    .path = body->paths[0].analysis,
			    .samples = 1,
			    .trips = trips };

	for (; facts.path_count < body->path_count; facts.path_count++) {
		facts.paths[facts.path_count] = body->paths[facts.path_count].analysis;
		facts.mean_cycles =
			MAX(facts.mean_cycles, facts.paths[facts.path_count]->prediction->cycles);
	}
	g_autoptr(Diagnosis) diagnosis =
		diagnosis_create(view_model(view), &facts, DIAGNOSE_ADVICE);

	for (guint i = 0; i < diagnosis->advice->len; i++)
		if (g_str_equal(g_array_index(diagnosis->advice, Advice, i).kind, kind))
			return g_array_index(diagnosis->advice, Advice, i).gain;
	return 1;
}

/* An iteration works for about 4 cycles, and its 56 bytes take 7 to come from memory. */
Test(advice_vectors, gains_less_where_the_arrays_outgrow_the_caches)
{
	const char *source =
		"void kernel(double *restrict out, double *a, double *b, double *c, double *d,\n"
		"  double *e, double *f, long n) { for (long i = 0; i < n; i++)\n"
		"    WHEN out[i] = a[i] * b[i] + c[i] * d[i] + e[i] * f[i]; }\n";

	compile_kernel("gcc -O2 '-DWHEN=if (a[i] > 0)'", source);
	cr_expect_gt(gain_in_runs("mask", 200), 2.5);
	cr_expect_lt(gain_in_runs("mask", 1e7), 1.3);
	cr_expect_lt(gain_in_runs("mask", 0), 1.6);
	compile_kernel("gcc -O2 -DWHEN=", source);
	cr_expect_gt(gain_in_runs("vectorize", 200), 2.5);
	cr_expect_lt(gain_in_runs("vectorize", 1e7), 1.3);
}

Test(advice_vectors, does_not_take_a_condition_before_a_root_for_errno_s)
{
	const char *source =
		"void kernel(double *restrict out, double *a, long n) {\n"
		"  for (long i = 0; i < n; i++) WHEN out[i] = __builtin_sqrt(a[i]); }\n";

	compile_kernel("gcc -O2 -DWHEN=", source);
	cr_expect(advises("vectorize"));
	compile_kernel("gcc -O2 -fno-math-errno '-DWHEN=if (a[i] > 1)'", source);
	cr_expect_not(advises("vectorize"));
}

Test(advice_vectors, warns_that_masks_make_a_rare_side_everyone_s)
{
	compile_kernel("gcc -O2",
		       "void kernel(double *restrict out, double *a, double *b, long n) {\n"
		       "  for (long i = 0; i < n; i++) if (a[i] > 0)\n"
		       "    out[i] = 1 / (a[i] + 2 / (b[i] + 3 / (a[i] + 4 / b[i]))); }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");

	expect_text(json_string_value(json_object_get(find_advice(analysis, "mask"), "text")),
		    "It gains nothing unless over");
}
