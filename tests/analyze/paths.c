#include "analyze/paths/paths.h"

#include <criterion/criterion.h>

static void add_block(Function *function, gint loop, guint instructions, guint first, guint second)
{
	Block block = { .address = { 0x1000 + 16 * function->blocks->len },
			.size_bytes = 16,
			.instruction_count = instructions,
			.first_successor = function->successors->len,
			.successor_count = first == second ? 1 : 2,
			.loop = loop };

	g_array_append_vals(function->successors, (guint32[]){ first, second },
			    block.successor_count);
	g_array_append_val(function->blocks, block);
}

static void add_loop(Function *function, gint parent, guint header)
{
	Loop loop = { .parent = parent, .header = header, .statement = NO_INDEX };

	g_array_append_val(function->loops, loop);
}

/* One loop of `count` if-else statements: blocks 3i test, and 3i+1 and 3i+2 are the arms, of which
 * the second is the longer. The last block goes back to block 0. */
static Function *create_choices(guint count)
{
	Function *function = function_create();

	for (guint i = 0; i < 3 * count; i += 3) {
		add_block(function, 0, 2, i + 1, i + 2);
		add_block(function, 0, 2, i + 3, i + 3);
		add_block(function, 0, 3, i + 3, i + 3);
	}
	add_block(function, 0, 2, 0, 0);
	add_loop(function, NO_INDEX, 0);
	return function;
}

Test(paths, without_samples_the_longest_comes_first)
{
	g_autoptr(Function) function = create_choices(2);
	g_autoptr(Paths) paths = paths_create(function, 0, NULL, 4);

	cr_expect_eq(paths->total, 4);
	cr_assert_eq(paths->count, 4);
	cr_expect_arr_eq(paths->paths[0].blocks, ((guint32[]){ 0, 2, 3, 5, 6 }),
			 5 * sizeof(guint32));
	cr_expect_arr_eq(paths->paths[3].blocks, ((guint32[]){ 0, 1, 3, 4, 6 }),
			 5 * sizeof(guint32));
}

Test(paths, shares_follow_the_samples)
{
	g_autoptr(Function) function = create_choices(1);
	/* A sample for each instruction of 90 iterations through block 1, and 10 through block 2.
	 */
	g_autoptr(Paths) paths = paths_create(function, 0, (double[]){ 200, 180, 30, 200 }, 4);

	cr_assert_eq(paths->count, 2);
	cr_expect_eq(paths->paths[0].blocks[1], 1);
	cr_expect_float_eq(paths->paths[0].share, 540.0 / 610, 0.001);
	cr_expect_float_eq(paths->paths[1].share, 70.0 / 610, 0.001);
}

Test(paths, finds_the_hot_one_among_too_many_to_list)
{
	g_autoptr(Function) function = create_choices(50);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	double weights[151] = { 0 };
	guint32 hot[101] = { 0 };

	for (guint i = 0; i < 100; i += 2) {
		hot[i + 1] = hot[i] + g_rand_int_range(random, 1, 3);
		hot[i + 2] = hot[i] + 3;
	}
	for (guint i = 0; i < G_N_ELEMENTS(hot); i++)
		weights[hot[i]] = 100;
	g_autoptr(Paths) paths = paths_create(function, 0, weights, PATHS_MAX);

	cr_expect_eq(paths->total, (double)(1ULL << 50));
	cr_assert_eq(paths->count, 1);
	cr_expect_arr_eq(paths->paths[0].blocks, hot, sizeof(hot));
	cr_expect_float_eq(paths->paths[0].share, 1, 1e-9);
}

Test(paths, the_count_stays_finite)
{
	g_autoptr(Function) function = create_choices(5000);
	g_autoptr(Paths) paths = paths_create(function, 0, NULL, PATHS_MAX);

	cr_expect_eq(paths->total, 1e300);
	cr_expect_eq(paths->count, 2, "two paths cover every block");
}

Test(paths, an_inner_loop_is_one_step)
{
	g_autoptr(Function) function = function_create();

	add_block(function, 0, 2, 1, 4);
	add_block(function, 1, 2, 2, 3);
	add_block(function, 1, 2, 3, 3);
	add_block(function, 1, 2, 1, 4);
	add_block(function, 0, 2, 0, 0);
	add_loop(function, NO_INDEX, 0);
	add_loop(function, 0, 1);
	g_autoptr(Paths) paths = paths_create(function, 0, (double[]){ 1, 50, 50, 50, 1 }, 4);

	cr_assert_eq(paths->total, 2);
	cr_expect_eq(paths->paths[0].inner_loop_count, 1);
	cr_expect_eq(paths->paths[0].block_count, 2);
	cr_expect_eq(paths->paths[1].inner_loop_count, 0);
}

static bool has_edge(const Function *function, guint from, guint to)
{
	const Block *block = function_block(function, from);

	return function_successor(function, block, 0) == to ||
	       function_successor(function, block, block->successor_count - 1) == to;
}

/* The graphs have cycles that miss the header, and dead ends, as a damaged profile's may. */
Test(paths, every_path_of_a_random_graph_follows_edges_back_to_the_header)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (guint round = 0; round < 500; round++) {
		g_autoptr(Function) function = function_create();
		double weights[12];
		double shares = 0;

		for (guint i = 0; i < G_N_ELEMENTS(weights); i++) {
			add_block(function, 0, 3, g_rand_int_range(random, 0, 12),
				  g_rand_int_range(random, 0, 12));
			weights[i] = g_rand_int_range(random, 0, 4);
		}
		add_loop(function, NO_INDEX, 0);
		g_autoptr(Paths) paths = paths_create(function, 0, weights, 4);

		cr_assert_leq(paths->count, paths->total);
		for (const Path *path = paths->paths; path < paths->paths + paths->count; path++) {
			shares += path->share;
			cr_assert_eq(path->blocks[0], 0);
			for (guint i = 0; i < path->block_count; i++)
				cr_assert(has_edge(function, path->blocks[i],
						   path->blocks[(i + 1) % path->block_count]));
		}
		cr_assert_leq(shares, 1 + 1e-9);
	}
}
