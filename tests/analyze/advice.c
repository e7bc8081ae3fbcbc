/* The diagnosis of compiled kernels, on a fixed core, with made-up samples and measurements. */
#include <criterion/criterion.h>

#include "analyze/advice/advice.h"
#include "analyze/advice/reloads.h"
#include "analyze/advice/unoptimized.h"
#include "cli/view/advice/advice.h"
#include "cli/view/analysis.h"
#include "cli/view/binary.h"
#include "tests/support/expect.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

static void set_up(void)
{
#ifndef __x86_64__
	cr_skip_test("advice is for x86-64 code");
#endif
	scratch_enter();
}

TestSuite(advice, .init = set_up, .fini = scratch_leave);

/* The first advice of a kind on any loop of `kernel`, or NULL. */
static const json_t *find_advice(const json_t *analysis, const char *kind)
{
	const json_t *loop;
	const json_t *advice;
	size_t i;
	size_t j;

	json_array_foreach (json_object_get(analysis, "loops"), i, loop)
		json_array_foreach (json_object_get(loop, "advice"), j, advice)
			if (g_str_equal(json_string_value(json_object_get(advice, "kind")), kind))
				return advice;
	return NULL;
}

static json_t *analyze(const char *path, const char *uarch)
{
	return shell_json("perfd analyze \"%s\" --function kernel --uarch %s --json", path, uarch);
}

static void compile(const char *command, const char *source)
{
	cr_assert(g_file_set_contents("k.c", source, -1, NULL));
	shell("%s -g -shared -fPIC -o k.so k.c", command);
}

static bool advises(const char *kind)
{
	g_autoptr(json_t) analysis = analyze("k.so", "znver3");

	cr_assert_gt(json_array_size(json_object_get(analysis, "loops")), 0);
	return find_advice(analysis, kind);
}

Test(advice, is_given_for_the_slow_workload_and_not_for_the_fixed_one)
{
	static const char *const kinds[] = { "alias",	 "checks",    "conversion", "fma",
					     "optimize", "precision", "reciprocal", "reduction",
					     "reorder",	 "spills",    "stride",	    "vectorize",
					     "wider",	 "mask",      "records" };
	static const char *const uarchs[] = { "znver3", "sapphirerapids" };

	for (guint i = 0; i < G_N_ELEMENTS(kinds) * G_N_ELEMENTS(uarchs); i++) {
		const char *kind = kinds[i / 2];
		g_autofree char *slow_path =
			g_strdup_printf("$BUILD/workloads/advice/%s-slow", kind);
		g_autofree char *fixed_path =
			g_strdup_printf("$BUILD/workloads/advice/%s-fixed", kind);
		g_autoptr(json_t) slow = analyze(slow_path, uarchs[i % 2]);
		g_autoptr(json_t) fixed = analyze(fixed_path, uarchs[i % 2]);

		cr_expect(find_advice(slow, kind), "%s on %s", kind, uarchs[i % 2]);
		cr_expect_not(find_advice(fixed, kind), "%s on %s", kind, uarchs[i % 2]);
	}
}

Test(advice, widens_avx2_only_for_a_core_that_runs_512_bits_whole)
{
	const char *source = "void kernel(float *restrict a, float *b, long n) {\n"
			     "  for (long i = 0; i < n; i++) a[i] = (b[i] + 1) * b[i];\n"
			     "}\n";

	compile("gcc -O3 -march=x86-64-v3", source);
	g_autoptr(json_t) whole = analyze("k.so", "znver5");
	g_autoptr(json_t) halves = analyze("k.so", "znver4");

	expect_members(find_advice(whole, "wider"), "{'gain': 2.0, 'line': 2}");
	cr_expect_not(find_advice(halves, "wider"));

	compile("gcc -O3 -march=x86-64-v4 -mprefer-vector-width=512", source);
	g_autoptr(json_t) widest = analyze("k.so", "znver5");

	cr_expect_not(find_advice(widest, "wider"));
}

/* Three adds and a multiply of 4 cycles each become one add and the multiply. */
Test(advice, names_the_line_and_gain_of_reordering_a_stencil)
{
	compile("gcc -O2", "void kernel(double *restrict u, double *a, double *b, long n) {\n"
			   "  double last = u[0];\n"
			   "  for (long j = 1; j < n; j++)\n"
			   "    u[j] = last = (last + u[j + 1] + a[j] + b[j]) * 0.25;\n"
			   "}\n");
	g_autoptr(json_t) analysis = analyze("k.so", "skylake");

	expect_members(find_advice(analysis, "reorder"),
		       "{'gain': 2.0, 'line': 4, 'job_gain': null}");
	cr_expect_not(find_advice(analysis, "vectorize"));
}

Test(advice, leaves_true_recurrences_alone)
{
	static const char *const bodies[] = {
		"a[i] = a[i - 1] + b[i];",
		"a[i] = b[i] / (4 - a[i - 1]);",
		"a[i] = s += b[i];",
		"{ double y = b[i] - c, t = s + y; c = (t - s) - y; s = t; }",
	};
	static const char *const compilers[] = { "gcc -O2", "clang -O2" };

	for (guint i = 0; i < G_N_ELEMENTS(bodies) * G_N_ELEMENTS(compilers); i++) {
		g_autofree char *source = g_strdup_printf(
			"double kernel(double *a, double *b, long n) { double s = 0, "
			"c = 0; for (long i = 1; i < n; i++) %s return s + c; }",
			bodies[i / 2]);

		compile(compilers[i % 2], source);
		cr_expect_not(advises("vectorize") || advises("reduction") || advises("reorder"),
			      "%s: %s", compilers[i % 2], bodies[i / 2]);
	}
}

Test(advice, does_not_hoist_a_divisor_that_another_path_changes)
{
	compile("gcc -O2", "void kernel(double *a, double d, long n) {\n"
			   "  for (long i = 0; i < n; i++) {\n"
			   "    if (a[i] < 0) { d = -a[i]; continue; }\n"
			   "    a[i] = (a[i] * 3 + 1) * (a[i] + 2) / d; } }\n");
	cr_expect_not(advises("reciprocal"));
}

Test(advice, does_not_take_a_counter_for_a_fixed_divisor)
{
	compile("gcc -O2", "void kernel(double *a, long n) {\n"
			   "  for (long i = 1; i < n; i++) a[i] = 1.0 / i; }\n");
	cr_expect_not(advises("reciprocal"));
}

Test(advice, offers_masks_only_where_a_condition_chooses_values)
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

		compile("gcc -O2", source);
		cr_expect_eq(advises("mask"), cases[i].is_advised, "%s", cases[i].body);
	}
}

Test(advice, knows_unoptimized_code_by_its_instructions)
{
	const char *source =
		"void kernel(int *a, int n) { for (int i = 0; i < n; i++) a[i] += i; }";

	compile("clang -O0", source);
	cr_expect(advises("optimize"));
	compile("clang -O1 -fno-omit-frame-pointer", source);
	cr_expect_not(advises("optimize"));
	/* No vector register survives a call, so optimized code keeps these on the stack too. */
	compile("gcc -O2 -gno-record-gcc-switches",
		"__float128 kernel(__float128 x, __float128 y, int n) {\n"
		"  while (n--) { __float128 t = x * x - y * y; y = x * y + t; x = t; }\n"
		"  return x + y; }\n");
	cr_expect_not(advises("optimize"));
}

Test(advice, counts_the_integer_work_of_addresses)
{
	compile("gcc -O2",
		"void kernel(double *a, unsigned m, unsigned s, int n) {\n"
		"  for (int i = 0; i < n; i++)\n"
		"    a[(i ^ i >> 3 ^ s) & m] = a[(i + s ^ i >> 2) & m] + a[(i | s) & m]; }\n");
	cr_expect(advises("indexing"));
}

/* Diagnoses k.so's innermost loop as if it took `gap` times the model's cycles, in runs of so many
 * trips, with all the samples on the first instruction that loads, after those skipped. */
static Diagnosis *diagnose_at_load(double gap, double trips, guint skipped)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const LoopView *loop = g_ptr_array_index(view->loops, view->loops->len - 1);
	const PathAnalysis *path = view_loop_body(view, loop)->paths[0].analysis;
	guint load = 0;

	while (!path->classes[load].bytes_loaded || skipped-- > 0)
		load++;
	InstructionShare share = { path->code.instructions[load].address, 1 };
	LoopFacts facts = { .function = loop->function->code,
			    .loop = (guint)(loop - loop->function->loops),
			    .trips = trips,
			    .path = path,
			    .shares = &share,
			    .share_count = 1,
			    .samples = 1000,
			    .measured_cycles = gap * path->prediction->cycles };

	return diagnosis_create(view_model(view), &facts, DIAGNOSE_ADVICE);
}

static Diagnosis *diagnose_in_runs(double gap, double trips)
{
	return diagnose_at_load(gap, trips, 0);
}

static Diagnosis *diagnose_as_run(double gap)
{
	return diagnose_in_runs(gap, 0);
}

static void expect_in_runs(double gap, double trips, Limit limit, const char *kinds)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_in_runs(gap, trips);
	g_autoptr(GString) given = g_string_new(NULL);

	for (guint i = 0; i < diagnosis->advice->len; i++)
		g_string_append_printf(given, "%s%s", i ? " " : "",
				       g_array_index(diagnosis->advice, Advice, i).kind);
	cr_expect_str_eq(limit_name(diagnosis->limit), limit_name(limit), "gap %g: %s", gap,
			 diagnosis->verdict);
	cr_expect_str_eq(given->str, kinds, "gap %g: %s", gap, given->str);
}

static void expect_diagnosis(double gap, Limit limit, const char *kinds)
{
	expect_in_runs(gap, 0, limit, kinds);
}

static void compile_rows(const char *start, const char *length)
{
	g_autofree char *source = g_strdup_printf(
		"void kernel(double *restrict y, double *a, int *at, long n, long m) {\n"
		"  double sum = 0;\n"
		"  for (long i = 0; i < n; i++, at += m) { %s\n"
		"    for (long j = 0; j < %s; j++)\n"
		"      sum += a[at[j]];\n"
		"    y[i] = sum; } }\n",
		start, length);

	compile("gcc -O2 -fno-tree-vectorize -fno-ivopts", source);
}

/* An add takes 3 cycles and the rest 1. Of runs of 20 iterations, about 3 are under way. */
Test(advice, takes_no_chain_for_a_bound_where_short_runs_overlap)
{
	compile_rows("sum = 0;", "m");
	expect_in_runs(1, 20, LIMIT_OVERLAP, "");
	expect_in_runs(0.5, 20, LIMIT_OVERLAP, "");
	expect_in_runs(0, 20, LIMIT_OVERLAP, "");
	expect_in_runs(0.2, 20, LIMIT_MODEL_WRONG, "");
	expect_in_runs(1, 2000, LIMIT_RECURRENCE, "reduction");
	expect_in_runs(0.5, 2000, LIMIT_MODEL_WRONG, "");
}

Test(advice, gives_the_bound_that_is_left_by_an_overlap)
{
	compile_rows("sum = 0;", "m");
	g_autoptr(Diagnosis) endless = diagnose_in_runs(0, 0);
	g_autoptr(Diagnosis) brief = diagnose_in_runs(0, 10);

	cr_expect_eq(endless->bound, 3);
	cr_expect_lt(brief->bound, 1.5);
}

Test(advice, keeps_the_bound_of_a_chain_that_goes_on_through_the_runs)
{
	compile_rows("sum *= 0.5;", "m");
	expect_in_runs(1, 20, LIMIT_RECURRENCE, "reduction");
}

static void expect_unrolling(const char *length, const char *part)
{
	compile_rows("sum = 0;", length);
	g_autoptr(Diagnosis) diagnosis = diagnose_in_runs(1, 7);

	cr_assert_eq(diagnosis->advice->len, 1, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text,
		    "The loop at k.c:4 runs only 7");
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, part);
}

Test(advice, tells_a_constant_trip_count_from_one_that_is_set_at_run_time)
{
	expect_unrolling("7", "gcc keeps such a loop at -O2. Build with -O3");
	expect_unrolling("m", "make it a constant");
}

Test(advice, follows_the_gap_between_measurement_and_model)
{
	compile("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
			   "  for (long i = 0; i < n; i++) v = v * x + a[i];\n"
			   "  return v; }\n");
	expect_diagnosis(1, LIMIT_RECURRENCE, "fma");
	expect_diagnosis(3, LIMIT_MEMORY, "locality");
	expect_diagnosis(30, LIMIT_UNEXPLAINED, "");
	expect_diagnosis(0.5, LIMIT_MODEL_WRONG, "");
}

/* The first advice on k.so's loop at that gap. Its text is gone. */
static Advice first_advice(double gap)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_as_run(gap);

	cr_assert_gt(diagnosis->advice->len, 0, "%s", diagnosis->verdict);
	return g_array_index(diagnosis->advice, Advice, 0);
}

static void expect_verdict(double gap, const char *part)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_as_run(gap);

	expect_text(diagnosis->verdict, part);
}

/* A step takes 5 cycles in L1, and an iteration 1 once the steps no longer wait for each other. */
Test(advice, takes_a_broken_chain_for_the_ceiling_of_a_chase)
{
	compile("gcc -O2", "long kernel(long *a, long i, long n) {\n"
			   "  while (n--) i = a[i];\n"
			   "  return i; }\n");
	expect_diagnosis(1, LIMIT_RECURRENCE, "indirect");
	cr_expect_eq(first_advice(1).basis, GAIN_GUESSED);
	expect_diagnosis(20, LIMIT_MEMORY, "indirect");
	cr_expect_eq(first_advice(20).basis, GAIN_CEILING);
	cr_expect_geq(first_advice(20).gain, 99.9);
}

Test(advice, knows_a_chain_of_masked_indexes_without_a_count)
{
	compile("gcc -O2",
		"long kernel(unsigned short *next, char *text, unsigned i, unsigned mask) {\n"
		"  while (text[i] != 7) i = next[i & mask];\n"
		"  return i; }\n");
	cr_expect_str_eq(first_advice(0).kind, "indirect");
	cr_expect_gt(first_advice(0).gain, 2);
}

static void expect_first_advice(double gap, const char *part)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_as_run(gap);

	cr_assert_gt(diagnosis->advice->len, 0, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, part);
}

Test(advice, sees_no_chain_in_a_search_that_ends_at_once)
{
	compile("gcc -O2", "long kernel(long *next, long i, long key) {\n"
			   "  while (i != key) i = next[i];\n"
			   "  return i; }\n");
	expect_in_runs(0, 1.1, LIMIT_SHORT_TRIPS, "");
	expect_first_advice(0, "follows a chain");
}

Test(advice, tells_a_decoder_and_a_binary_search_from_other_chains)
{
	compile("gcc -O2", "long kernel(unsigned char *at, unsigned char *end) { long n = 0;\n"
			   "  for (; at < end; n++) at += 1 + (*at >> 4);\n"
			   "  return n; }\n");
	expect_first_advice(0, "tells where the next item begins");
	compile("gcc -O2", "long kernel(double *a, double key, long high) { long low = 0;\n"
			   "  while (high - low > 1) { long middle = low + (high - low) / 2;\n"
			   "    if (a[middle] > key) high = middle; else low = middle; }\n"
			   "  return low; }\n");
	expect_first_advice(10, "The binary search at k.c:3");
}

Test(advice, promises_no_gain_beside_looked_up_addresses_without_a_count)
{
	compile("gcc -O2", "double kernel(double *a, unsigned at, long n) { double sum = 0;\n"
			   "  while (n--) sum += a[(at += 40503) >> 8];\n"
			   "  return sum; }\n");
	expect_diagnosis(0, LIMIT_RECURRENCE, "indirect reduction");
	cr_expect_eq(first_advice(0).gain, 0);
	cr_expect_gt(first_advice(1).gain, 1.5);
}

/* The samples are on the multiply, which loads from `a` and waits for `x`. */
Test(advice, promises_no_gain_where_the_user_of_a_looked_up_value_has_the_samples)
{
	compile("gcc -O2",
		"double kernel(double *a, double *x, int *at, long n) { double sum = 0;\n"
		"  for (long i = 0; i < n; i++) sum += x[at[i]] * a[i];\n"
		"  return sum; }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_at_load(0, 0, 2);

	cr_assert_gt(diagnosis->advice->len, 0);
	cr_expect_eq(g_array_index(diagnosis->advice, Advice, 0).gain, 0);
}

Test(advice, does_not_take_a_checksum_s_table_for_a_chain_or_a_miss)
{
	compile("gcc -O2", "unsigned kernel(unsigned *table, unsigned sum, long n) {\n"
			   "  while (n--) sum = table[sum & 255] ^ sum >> 8;\n"
			   "  return sum; }\n");
	expect_diagnosis(0, LIMIT_RECURRENCE, "");
}

Test(advice, gives_the_bound_and_the_samples_of_a_loop_with_no_count)
{
	compile("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
			   "  for (long i = 0; i < n; i++) { double e = a[i];\n"
			   "    v = (v * x + e) * x + e; }\n"
			   "  return v; }\n");
	expect_verdict(0, "waits on itself");
	expect_verdict(0, "The model gives 12.0 cycles");
	expect_verdict(0, "100% is on loads and stores (hottest at k.c:2)");
	expect_diagnosis(0, LIMIT_RECURRENCE, "fma");
	cr_expect_eq(first_advice(0).basis, GAIN_GUESSED);
	cr_expect_eq(first_advice(1).basis, GAIN_MODELLED);
}

Test(advice, does_not_cut_a_large_gain_for_a_gap_that_is_noise)
{
	compile("gcc -O2 -falign-loops=64",
		"void kernel(float *restrict a, float *b, long n) {\n"
		"  for (long i = 0; i < n; i++) a[i] = (b[i] + 1) * (b[i] - 2); }\n");
	cr_expect_geq(first_advice(1).gain, 8);
	cr_expect_eq(first_advice(1.2).gain, first_advice(1).gain);
	cr_expect_lt(first_advice(1.8).gain, 3);
}

Test(advice, leaves_a_check_of_the_data_alone)
{
	compile("gcc -O2", "void kernel(char *a, long n) {\n"
			   "  for (long i = 0; i < n; i++) if (a[i] != 7) __builtin_abort(); }\n");
	cr_expect_not(advises("checks"));
}

Test(advice, says_that_a_tiny_loop_lies_across_two_lines)
{
	compile("gcc -O1", "void kernel(volatile int *a, long n) {\n"
			   "  asm volatile(\".p2align 6; .skip 60, 0x90\");\n"
			   "  do (void)*a; while (--n); }\n");
	expect_verdict(0, "across two cache lines");
}

Test(advice, leaves_open_how_a_function_too_small_to_tell_was_built)
{
	compile("clang -O0", "int kernel(int a) { return a; }");
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const Function *code = ((const FunctionView *)view->functions->pdata[0])->code;
	Build unknown = build_parse(code->producer);
	Build optimized = build_parse("GNU C17 12.2.0 -O2");

	cr_expect_not(unoptimized_is(code, &unknown));
	cr_expect(unoptimized_may_be(code, &unknown));
	cr_expect_not(unoptimized_may_be(code, &optimized));
}

static double remaining_part(const char *name)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, name, NULL);
	const Function *code = ((const FunctionView *)view->functions->pdata[0])->code;

	return unoptimized_remaining_part(code, &(Build){ 0 }, function_block(code, 0));
}

Test(advice, expects_a_small_unoptimized_function_to_be_inlined)
{
	compile("gcc -O0",
		"int least(int *a, int *b) { if (*a < *b) return *a; return *b; }\n"
		"int looped(int *a, int *b) { if (*a < *b) while (*a) a++; return *b; }\n");
	cr_expect_lt(remaining_part("least"), 0.15);
	cr_expect_gt(remaining_part("looped"), 2 * remaining_part("least"));
}

Test(advice, knows_a_list_by_any_field_of_its_nodes)
{
	compile("gcc -O2", "struct Node { struct Node *next; long value; };\n"
			   "long kernel(struct Node *p, long n) { long sum = 0;\n"
			   "  for (; n--; p = p->next) sum += p->value;\n"
			   "  return sum; }\n");
	expect_diagnosis(0, LIMIT_MEMORY, "indirect");
}

Test(advice, does_not_name_a_limit_that_explains_half_of_the_cycles)
{
	compile("gcc -O2", "double kernel(double *a, double x, long n) { double v = 0;\n"
			   "  for (long i = 0; i < n; i++) v = v * x + a[i];\n"
			   "  return v; }\n");
	expect_verdict(1.8, "takes 10.8 cycles an iteration, and the model explains only 6.0");
}

Test(advice, offers_wider_vectors_to_code_that_was_written_for_narrow_ones)
{
	const char *source = "typedef float V __attribute__((vector_size(BYTES)));\n"
			     "#define STEP p = p * x + q; q = q * x - x; r = r * x + p;\n"
			     "void kernel(V *a, V *out, int *list, long n) {\n"
			     "  for (long i = 0; i < n; i++) {\n"
			     "    V x = a[list[i]], p = x, q = x + x, r = q; STEP STEP STEP STEP\n"
			     "    out[list[i]] = p + q + r; } }\n";

	compile("gcc -O2 -DBYTES=16", source);
	cr_expect(advises("wider"));

	compile("gcc -O2 -mavx -DBYTES=32", source);
	g_autoptr(json_t) whole = analyze("k.so", "znver5");
	g_autoptr(json_t) halves = analyze("k.so", "znver4");

	cr_expect(find_advice(whole, "wider"));
	cr_expect_not(find_advice(halves, "wider"));
}

Test(advice, takes_the_columns_of_a_row_for_neighbours)
{
	compile("gcc -O1",
		"long kernel(long (*row)[24], long n, long a, long b, long c, long d) {\n"
		"  long sum = 0;\n"
		"  for (; n--; row++) sum += (*row)[a] ^ (*row)[b] ^ (*row)[c] ^ (*row)[d] ^ "
		"(*row)[0] ^ (*row)[1];\n"
		"  return sum; }\n");
	cr_expect_not(advises("stride"));
}

Test(advice, expects_nothing_from_vectorizing_a_search)
{
	compile("gcc -O2", "long kernel(int *a, int *b) { long i = 0;\n"
			   "  while (a[i] + 3 != (b[i] ^ 5)) i++;\n"
			   "  return i; }\n");
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	g_autoptr(Diagnosis) diagnosis =
		view_diagnose(view, view->loops->pdata[0], DIAGNOSE_POTENTIAL);

	cr_expect_eq(diagnosis->potential[REWRITE_FULLY_VECTORIZED], 1);
}

Test(advice, names_the_user_s_line_for_a_loop_of_the_standard_library)
{
	compile("g++ -O2", "#include <numeric>\n"
			   "extern \"C\" double kernel(double *a, long n)\n"
			   "{ return std::accumulate(a, a + n, 0.0); }\n");
	g_autoptr(json_t) analysis = analyze("k.so", "znver3");
	const json_t *advice = find_advice(analysis, "reduction");

	expect_members(advice, "{'line': 3}");
	expect_text(json_string_value(json_object_get(advice, "text")), "k.c:3 > stl_numeric.h:");
	expect_text(json_string_value(json_object_get(advice, "text")), "std::reduce");
}

Test(advice, names_the_function_in_whose_source_a_loop_stands)
{
	compile("g++ -O2",
		"#include <numeric>\n"
		"static double total(double *a, long n)\n"
		"{ return std::accumulate(a, a + n, 0.0); }\n"
		"extern \"C\" double kernel(double *a, long n) { return total(a, n) / 2; }\n");
	g_autoptr(json_t) analysis = analyze("k.so", "znver3");
	g_autofree char *text = shell_output("perfd analyze k.so --function kernel");

	expect_members(json_array_get(json_object_get(analysis, "loops"), 0),
		       "{'function': 'kernel', 'source_function': 'total'}");
	expect_text(text, "Loop 1 in total");
	expect_text(text, "Inlined into kernel");
}

Test(advice, leaves_lines_that_lie_far_off_out_of_a_loop)
{
	compile("gcc -O1", "void kernel(volatile int *a, long n) {\n"
			   "  for (long i = 0; i < n; i++) {\n"
			   "    a[0] = 1;\n"
			   "#line 900\n"
			   "    a[1] = 2; } }\n");
	shell("rm k.c");
	g_autoptr(json_t) analysis = analyze("k.so", "znver3");

	expect_members(json_array_get(json_object_get(analysis, "loops"), 0),
		       "{'first_line': 2, 'last_line': 3}");
}

Test(advice, does_not_take_a_pointer_that_an_inner_loop_moves_for_fixed)
{
	compile("gcc -O1", "void kernel(int *p, long n) {\n"
			   "  while (n--) { *p = 0; do p++; while (*p < 5); } }\n");
	g_autoptr(json_t) analysis = analyze("k.so", "znver3");
	const json_t *outer = report_find(analysis, "loops", "level", "outermost");
	const json_t *path = json_array_get(json_object_get(outer, "paths"), 0);

	expect_members(path, "{'access_efficiency': 0.5}");
}

Test(advice, does_not_take_two_loads_of_a_comparison_for_two_iterations)
{
	compile("gcc -O2", "char *kernel(char *a, char *b, char *end) {\n"
			   "  do {} while (*++a == *++b &&\n"
			   "    *++a == *++b && *++a == *++b &&\n"
			   "    *++a == *++b && a < end);\n"
			   "  return a; }\n");
	g_autoptr(json_t) analysis = analyze("k.so", "znver3");

	expect_members(
		json_object_get(json_array_get(json_object_get(analysis, "loops"), 0), "version"),
		"{'source_iterations': 1}");
}

Test(advice, tells_records_from_an_unrolled_loop)
{
	compile("gcc -O2 -fno-tree-vectorize",
		"void kernel(double *restrict a, double *b, long n) {\n"
		"  for (long i = 0; i < n; i += 3) {\n"
		"    a[i] = b[i] * 3; a[i + 1] = b[i + 1] * 3; a[i + 2] = b[i + 2] * 3; } }\n");
	cr_expect(advises("vectorize"));
	cr_expect_not(advises("records"));

	compile("gcc -O2 -fno-tree-vectorize",
		"void kernel(double *restrict a, double *b, long n) {\n"
		"  for (long i = 0; i < n; i++) a[i] = b[3 * i] * b[3 * i + 1] + b[3 * i + 2]; "
		"}\n");
	cr_expect_not(advises("vectorize"));
	cr_expect(advises("records"));

	compile("gcc -O2 -fno-tree-vectorize",
		"void kernel(double *restrict a, double *x, double *y, double *z, long n) {\n"
		"  for (long i = 0; i < n; i++) {\n"
		"    a[3 * i] = x[i]; a[3 * i + 1] = y[i]; a[3 * i + 2] = z[i]; } }\n");
	cr_expect_not(advises("vectorize") || advises("records"));
}

/* Of each of two rows it uses 24 bytes in a line, though it goes to and fro between them. */
Test(advice, counts_a_line_once_however_often_a_loop_returns_to_it)
{
	compile("gcc -O1", "void kernel(volatile double *a, long n) {\n"
			   "  for (; n--; a += 8)\n"
			   "    a[0] = a[800], a[1] = a[801], a[2] = a[802]; }\n");
	cr_expect_not(advises("stride"));
	expect_diagnosis(4, LIMIT_MEMORY, "locality");
}

static Reloads find_reloads(const char *qualifier)
{
	g_autofree char *source =
		g_strdup_printf("void kernel(double *%s a, double *%s b) {\n"
				"  a[0] *= b[0]; a[1] *= b[0]; a[0] += b[1]; a[1] += b[1]; }\n",
				qualifier, qualifier);

	compile("gcc -O2 -fno-tree-vectorize", source);
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);

	return reloads_find(
		view_outside_loops(view, g_ptr_array_index(view->functions, 0))->paths[0].analysis);
}

/* Each element of b is loaded twice, and each of a is stored twice. */
Test(advice, counts_the_accesses_that_restrict_would_save)
{
	cr_expect_eq(find_reloads("").repeats, 4);
	cr_expect_eq(find_reloads("restrict").repeats, 0);
	cr_expect_eq(find_reloads("restrict").gain, 1);
}

/* Diagnoses k.so's loop as if an iteration took 12 cycles, all at the starts of its blocks. */
static Diagnosis *diagnose_as_mispredicted(void)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const LoopView *loop = g_ptr_array_index(view->loops, 0);
	const BodyView *body = view_loop_body(view, loop);
	const Function *code = loop->function->code;
	g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(InstructionShare));
	LoopFacts facts = { .function = code,
			    .path = body->paths[0].analysis,
			    .has_other_paths = true,
			    .samples = 1000,
			    .measured_cycles = 12 };

	for (; facts.path_count < body->path_count; facts.path_count++)
		facts.paths[facts.path_count] = body->paths[facts.path_count].analysis;
	for (guint i = 0; i < code->blocks->len; i++) {
		InstructionShare share = { function_block(code, i)->address, 0.25 };

		if (function_block(code, i)->loop == 0)
			g_array_append_val(shares, share);
	}
	facts.shares = (const InstructionShare *)shares->data;
	facts.share_count = shares->len;
	return diagnosis_create(view_model(view), &facts, DIAGNOSE_ADVICE);
}

/* A load, a compare and three more steps take 8 cycles or more. */
Test(advice, prices_the_chain_that_a_merge_has_without_its_branch)
{
	compile("gcc -O1 -fno-if-conversion -fno-if-conversion2",
		"void kernel(int *a, int *b, int *out, int *end) {\n"
		"  while (out < end) if (*a <= *b) *out++ = *a++; else *out++ = *b++; }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_as_mispredicted();

	cr_assert_eq(diagnosis->advice->len, 1, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, "as in a merge");
	cr_expect_leq(g_array_index(diagnosis->advice, Advice, 0).gain, 12.0 / 8);
}

Test(build, reads_the_options_that_a_compiler_records)
{
	Build plain = build_parse("GNU C17 12.2.0 -mtune=generic -march=x86-64 -g");
	Build tuned = build_parse("GNU Fortran2008 12.2.0 -march=znver3 -g -O1 -O3 -ffast-math");
	Build clang = build_parse("Debian clang version 14.0.6");

	cr_expect(plain.has_options && plain.is_below_o2 && !plain.targets_cpu);
	cr_expect_str_eq(plain.level, "-O0");
	cr_expect(tuned.is_fortran && tuned.vectorizes && tuned.targets_cpu && tuned.reassociates);
	cr_expect_not(tuned.is_below_o2);
	cr_expect(clang.compiler == COMPILER_CLANG && !clang.has_options && !clang.is_below_o2);
	cr_expect_not(build_parse("GNU C17 12.2.0").has_options);
	cr_expect_eq(build_parse("GNU AS 2.40").compiler, COMPILER_ASSEMBLER);
}
