/* The advice on strides, repeated accesses, chains of loads and looked-up addresses. */
#include <criterion/criterion.h>

#include "analyze/advice/reloads.h"
#include "cli/view/analysis.h"
#include "cli/view/binary.h"
#include "tests/support/expect.h"
#include "tests/support/kernel.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

TestSuite(advice_memory, .init = kernel_set_up, .fini = scratch_leave);

/* A step takes 5 cycles in L1, and an iteration 1 once the steps no longer wait for each other. */
Test(advice_memory, takes_a_broken_chain_for_the_ceiling_of_a_chase)
{
	compile_kernel("gcc -O2", "long kernel(long *a, long i, long n) {\n"
				  "  while (n--) i = a[i];\n"
				  "  return i; }\n");
	expect_diagnosis(1, LIMIT_RECURRENCE, "indirect");
	cr_expect_eq(first_advice(1).basis, GAIN_GUESSED);
	expect_diagnosis(20, LIMIT_MEMORY, "indirect");
	cr_expect_eq(first_advice(20).basis, GAIN_CEILING);
	cr_expect_geq(first_advice(20).gain, 99.9);
}

Test(advice_memory, knows_a_chain_of_masked_indexes_without_a_count)
{
	compile_kernel(
		"gcc -O2",
		"long kernel(unsigned short *next, char *text, unsigned i, unsigned mask) {\n"
		"  while (text[i] != 7) i = next[i & mask];\n"
		"  return i; }\n");
	expect_first_advice(0, "follows a chain");
}

/* An array is no faster than short lists in the cache, and many times faster than a long one beyond
 * it. */
Test(advice_memory, promises_a_walk_no_gain_until_it_is_seen_to_be_long)
{
	compile_kernel("gcc -O2", "struct Node { struct Node *next; long value; };\n"
				  "long kernel(struct Node *p) { long sum = 0;\n"
				  "  for (; p; p = p->next) sum += p->value;\n"
				  "  return sum; }\n");
	g_autoptr(Diagnosis) brief = diagnose_in_runs(0, 3);
	g_autoptr(Diagnosis) lengthy = diagnose_in_runs(0, 500);

	cr_expect_eq(first_advice(0).gain, 0);
	cr_assert(brief->advice->len == 1 && lengthy->advice->len == 1);
	cr_expect_eq(g_array_index(brief->advice, Advice, 0).gain, 0);
	cr_expect_gt(g_array_index(lengthy->advice, Advice, 0).gain, 2);
}

Test(advice_memory, knows_a_chain_through_two_arrays)
{
	compile_kernel("gcc -O2", "long kernel(int *a, int *b, long i, long n) {\n"
				  "  while (n--) i = b[a[i]];\n"
				  "  return i; }\n");
	expect_first_advice(1, "follows a chain");
	expect_first_advice(20, "follows a chain");
}

Test(advice_memory, names_the_tree_of_rust_s_library)
{
	compile_kernel("gcc -O2",
		       "#line 1 \"/rustc/0/library/alloc/src/collections/btree/search.rs\"\n"
		       "struct Node { struct Node *next; long key; };\n"
		       "struct Node *kernel(struct Node *p, long key) {\n"
		       "  while (p && p->key != key) p = p->next;\n"
		       "  return p; }\n");
	expect_first_advice(0, "BTreeMap");
}

Test(advice_memory, sees_no_chain_in_a_search_that_ends_at_once)
{
	compile_kernel("gcc -O2", "long kernel(long *next, long i, long key) {\n"
				  "  while (i != key) i = next[i];\n"
				  "  return i; }\n");
	expect_in_runs(0, 1.1, LIMIT_SHORT_TRIPS, "");
	expect_first_advice(0, "follows a chain");
	g_autoptr(Diagnosis) diagnosis = diagnose_in_runs(0, 1.1);

	expect_text(diagnosis->verdict, "100% is on loads and stores (hottest at k.c:2)");
}

Test(advice_memory, does_not_take_a_check_of_bounds_for_the_end_of_a_loop)
{
	compile_kernel("gcc -O2",
		       "long kernel(unsigned *at, long n, unsigned size) { long sum = 0;\n"
		       "  for (long i = 0; i < n; i++) { if (at[i] >= size) __builtin_abort();\n"
		       "    sum += at[i]; }\n"
		       "  return sum; }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_in_runs(0, 5);

	expect_text(diagnosis->verdict, "so its runs may overlap");
}

Test(advice_memory, tells_a_decoder_and_a_binary_search_from_other_chains)
{
	compile_kernel("gcc -O2",
		       "long kernel(unsigned char *at, unsigned char *end) { long n = 0;\n"
		       "  for (; at < end; n++) at += 1 + (*at >> 4);\n"
		       "  return n; }\n");
	expect_first_advice(0, "tells where the next item begins");
	compile_kernel("gcc -O2",
		       "long kernel(double *a, double key, long high) { long low = 0;\n"
		       "  while (high - low > 1) { long middle = low + (high - low) / 2;\n"
		       "    if (a[middle] > key) high = middle; else low = middle; }\n"
		       "  return low; }\n");
	expect_first_advice(10, "The binary search at k.c:3");
}

Test(advice_memory, promises_no_gain_beside_looked_up_addresses_without_a_count)
{
	compile_kernel("gcc -O2",
		       "double kernel(double *a, unsigned at, long n) { double sum = 0;\n"
		       "  while (n--) sum += a[(at += 40503) >> 8];\n"
		       "  return sum; }\n");
	expect_diagnosis(0, LIMIT_RECURRENCE, "indirect reduction");
	cr_expect_eq(first_advice(0).gain, 0);
	cr_expect_gt(first_advice(1).gain, 1.5);
}

/* The samples are on the multiply, which loads from `a` and waits for `x`. */
Test(advice_memory, promises_no_gain_where_the_user_of_a_looked_up_value_has_the_samples)
{
	compile_kernel("gcc -O2",
		       "double kernel(double *a, double *x, int *at, long n) { double sum = 0;\n"
		       "  for (long i = 0; i < n; i++) sum += x[at[i]] * a[i];\n"
		       "  return sum; }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_at_load(0, 0, 2);

	cr_assert_gt(diagnosis->advice->len, 0);
	cr_expect_eq(g_array_index(diagnosis->advice, Advice, 0).gain, 0);
}

Test(advice_memory, does_not_take_a_checksum_s_table_for_a_chain_or_a_miss)
{
	compile_kernel("gcc -O2", "unsigned kernel(unsigned *table, unsigned sum, long n) {\n"
				  "  while (n--) sum = table[sum & 255] ^ sum >> 8;\n"
				  "  return sum; }\n");
	expect_diagnosis(0, LIMIT_RECURRENCE, "");
}

Test(advice_memory, knows_a_list_by_any_field_of_its_nodes)
{
	compile_kernel("gcc -O2", "struct Node { struct Node *next; long value; };\n"
				  "long kernel(struct Node *p, long n) { long sum = 0;\n"
				  "  for (; n--; p = p->next) sum += p->value;\n"
				  "  return sum; }\n");
	expect_diagnosis(0, LIMIT_MEMORY, "indirect");
}

Test(advice_memory, takes_the_columns_of_a_row_for_neighbours)
{
	compile_kernel(
		"gcc -O1",
		"long kernel(long (*row)[24], long n, long a, long b, long c, long d) {\n"
		"  long sum = 0;\n"
		"  for (; n--; row++) sum += (*row)[a] ^ (*row)[b] ^ (*row)[c] ^ (*row)[d] ^ "
		"(*row)[0] ^ (*row)[1];\n"
		"  return sum; }\n");
	cr_expect_not(advises("stride"));
}

Test(advice_memory, does_not_take_a_pointer_that_an_inner_loop_moves_for_fixed)
{
	compile_kernel("gcc -O1", "void kernel(int *p, long n) {\n"
				  "  while (n--) { *p = 0; do p++; while (*p < 5); } }\n");
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");
	const json_t *outer = report_find(analysis, "loops", "level", "outermost");
	const json_t *path = json_array_get(json_object_get(outer, "paths"), 0);

	expect_members(path, "{'access_efficiency': 0.5}");
}

/* Of each of two rows it uses 24 bytes in a line, though it goes to and fro between them. */
Test(advice_memory, counts_a_line_once_however_often_a_loop_returns_to_it)
{
	compile_kernel("gcc -O1", "void kernel(volatile double *a, long n) {\n"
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

	compile_kernel("gcc -O2 -fno-tree-vectorize", source);
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);

	return reloads_find(
		view_outside_loops(view, g_ptr_array_index(view->functions, 0))->paths[0].analysis);
}

/* Each element of b is loaded twice, and each of a is stored twice. */
Test(advice_memory, counts_the_accesses_that_restrict_would_save)
{
	cr_expect_eq(find_reloads("").repeats, 4);
	cr_expect_eq(find_reloads("restrict").repeats, 0);
	cr_expect_eq(find_reloads("restrict").gain, 1);
}

/* As in a parser's tables, and in a lexer's. */
Test(advice_memory, does_not_take_a_machine_s_states_for_a_chain_of_items)
{
	compile_kernel("gcc -O2", "long kernel(short *rule, short *next, long state, long n) {\n"
				  "  while (n--) state = next[rule[state]];\n"
				  "  return state; }\n");
	expect_diagnosis(0, LIMIT_RECURRENCE, "");
	expect_diagnosis(1, LIMIT_RECURRENCE, "");
	expect_first_advice(20, "side by side, or make the data smaller.");
	compile_kernel("gcc -O2",
		       "long kernel(int *rule, int *next, long state) { long chosen;\n"
		       "  while ((chosen = rule[state]) >= 0 && (state = next[chosen]) != 7) {}\n"
		       "  return state; }\n");
	expect_diagnosis(1, LIMIT_RECURRENCE, "");
	compile_kernel("gcc -O2",
		       "long kernel(int *next, long state, unsigned char *text, long n) {\n"
		       "  for (long i = 0; i < n; i++) state = next[state + text[i]];\n"
		       "  return state; }\n");
	g_autoptr(Diagnosis) diagnosis = diagnose_at_load(0, 0, 1);

	cr_expect_eq(diagnosis->advice->len, 0);
}

Test(advice_memory, knows_an_unrolled_chain)
{
	compile_kernel("gcc -O2", "long kernel(long *a, long i, long n) {\n"
				  "  while (n--) i = a[a[a[a[a[a[i]]]]]];\n"
				  "  return i; }\n");
	expect_first_advice(1, "follows a chain");
}

Test(advice_memory, promises_a_search_no_gain_until_its_steps_are_counted)
{
	compile_kernel("gcc -O2", "struct Node { struct Node *next; long key; };\n"
				  "struct Node *kernel(struct Node *p, long key) {\n"
				  "  while (p && p->key != key) p = p->next;\n"
				  "  return p; }\n");
	expect_first_advice(0, "The search at k.c:3");
	cr_expect_eq(first_advice(0).gain, 0);
	g_autoptr(Diagnosis) counted = diagnose_in_runs(10, 50);

	cr_assert_eq(counted->advice->len, 1);
	cr_expect_gt(g_array_index(counted->advice, Advice, 0).gain, 2);
}

Test(advice_memory, does_not_take_a_walk_that_stores_for_a_search)
{
	compile_kernel("gcc -O2", "struct Node { struct Node *next; long key; };\n"
				  "void kernel(struct Node *p, long *restrict out) {\n"
				  "  for (; p && p->key; p = p->next) *out++ = p->key; }\n");
	expect_first_advice(0, "in the order of their visits");
}

/* The second load is the one that waits. */
static void expect_advice_on_second_load(const char *access, const char *part)
{
	g_autofree char *source =
		g_strdup_printf("double kernel(double **rows, long *at, double *x, long n) {\n"
				"  double sum = 0;\n"
				"  for (long j = 0; j < n; j++)\n"
				"    for (long i = 0; i < n; i++) sum += %s;\n"
				"  return sum; }\n",
				access);

	compile_kernel("gcc -O2", source);
	g_autoptr(Diagnosis) diagnosis = diagnose_at_load(10, 1000, 1);

	cr_assert_gt(diagnosis->advice->len, 0, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, part);
}

Test(advice_memory, tells_a_column_of_rows_behind_pointers_from_a_gather)
{
	expect_advice_on_second_load("rows[i][j]", "Interchange the loops");
	expect_advice_on_second_load("x[at[i]]", "jumps about in memory");
	expect_advice_on_second_load("rows[i][3]", "jumps about in memory");
}

Test(advice_memory, offers_no_prefetch_to_the_probes_of_a_hash_table)
{
	compile_kernel("gcc -O2",
		       "long kernel(long *slots, long at, long mask, long key) {\n"
		       "  for (long step = 1; slots[at] != key; step++) at = (at + step) & mask;\n"
		       "  return at; }\n");
	expect_diagnosis(0, LIMIT_RECURRENCE, "");
	expect_first_advice(20, "side by side, or make the data smaller.");
}
