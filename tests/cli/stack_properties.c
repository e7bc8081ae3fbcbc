/* The sums over random trees of frames, against a count of each stack by itself. */
#include <criterion/criterion.h>
#include <time.h>

#include "cli/view/stacks/edges.h"
#include "cli/view/stacks/tree.h"
#include "tests/support/example.h"
#include "tests/support/shell.h"

#define CODE_BYTES 21

TestSuite(stack_properties, .init = scratch_enter, .fini = scratch_leave);

static guint add_random_site(Profile *profile, GRand *random)
{
	SiteRow site = { 0,
			 g_rand_int_range(random, 0, 3) ? 0 : NO_INDEX,
			 { 0x1000 + g_rand_int_range(random, 0, CODE_BYTES) } };

	g_array_append_val(profile->sites, site);
	return profile->sites->len - 1;
}

static Profile *create_random_profile(GRand *random, int frame_count)
{
	Profile *profile = profile_load("p", NULL);
	FrameRow root = { FRAME_START, NO_FRAME, NO_INDEX };
	FrameRow entry = { FRAME_CALL, 1, 5 };

	cr_assert(profile);
	profile->session.precise = g_rand_boolean(random);
	g_array_set_size(profile->samples, 0);
	g_array_append_val(profile->frames, root);
	g_array_append_val(profile->frames, entry);
	for (int i = 2; i < frame_count; i++) {
		FrameRow frame = { FRAME_CALL, g_rand_int_range(random, MAX(2, i / 2), i + 1),
				   (gint)add_random_site(profile, random) };
		SampleRow sample = { .event = EVENT_CPU_CLOCK,
				     .site = add_random_site(profile, random),
				     .count = g_rand_int_range(random, 1, 9),
				     .weight = g_rand_int(random),
				     .caller = g_rand_int_range(random, 2, i + 2) };

		g_array_append_val(profile->frames, frame);
		g_array_append_val(profile->samples, sample);
	}
	return profile;
}

/* `loop` is NO_INDEX for any place in the function. */
static bool is_within(const FunctionView *function, ElfVaddr address, gint loop)
{
	const LoopView *inner = function_view_loop_at(function, address);

	return function->known &&
	       (loop == NO_INDEX ||
		(inner &&
		 function_loop_contains(function->code, loop, (gint)(inner - function->loops))));
}

static guint64 count_by_hand(const View *view, gint loop)
{
	guint64 weight = 0;

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);
		bool found = is_within(sample->function, sample->address, loop);

		for (const FrameRow *frame = view_frame(view, sample->caller);
		     frame->kind == FRAME_CALL; frame = view_frame(view, frame->caller)) {
			const SiteRow *site = view_frame_site(view, frame);

			found |= is_within(view_function_at(view, site), site->address, loop);
		}
		weight += found ? sample->self.weight : 0;
	}
	return weight;
}

static void expect_calls_add_up(const View *view, const FunctionView *function)
{
	g_autoptr(GArray) edges = call_edges_create(view);
	guint64 in = 0;
	guint64 out = 0;

	for (guint i = 0; i < edges->len; i++)
		if (g_array_index(edges, CallEdge, i).callee == function)
			in += g_array_index(edges, CallEdge, i).time.weight;
	for (guint i = 0; i < function->call_sites->len; i++)
		out += g_array_index(function->call_sites, Charge, i).self.weight;
	cr_assert_eq(in, function->total.weight);
	cr_assert_eq(function->self.weight + out, function->total.weight);
}

static void expect_tree_adds_up(const View *view, bool folds_recursion)
{
	g_autoptr(StackTree) tree = stack_tree_create(view, folds_recursion);
	g_autoptr(StackTree) callers =
		stack_tree_create_callers(view, "relax", folds_recursion, NULL);

	cr_assert_eq(tree->root->total.weight, view->total.weight);
	cr_assert_eq(tree->root->total.samples, view->total.samples);
	cr_assert_eq(callers ? callers->root->total.weight : 0,
		     view->all_functions[0].total.weight);
}

Test(stack_properties, totals_agree_with_a_count_by_hand)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);

	example_write("p", NULL);
	for (int round = 0; round < 100; round++) {
		g_autoptr(View) view =
			view_create(create_random_profile(random, 3 + round), (ViewFilter){ 0 });
		const FunctionView *relax = &view->all_functions[0];

		cr_assert_eq(relax->total.weight, count_by_hand(view, NO_INDEX));
		cr_assert_eq(relax->loops[0].total.weight, count_by_hand(view, 0));
		cr_assert_eq(relax->loops[1].total.weight, count_by_hand(view, 1));
		cr_assert_geq(relax->loops[1].total.weight, relax->loops[1].nest.weight);
		expect_calls_add_up(view, relax);
		expect_tree_adds_up(view, round % 2);
	}
}

static double cpu_seconds_for(int frame_count)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(6);
	Profile *profile = create_random_profile(random, frame_count);
	clock_t start = clock();
	g_autoptr(View) view = view_create(profile, (ViewFilter){ 0 });
	g_autoptr(StackTree) tree = stack_tree_create(view, false);

	cr_assert_gt(tree->nodes->len, (guint)frame_count / 10);
	return (double)(clock() - start) / CLOCKS_PER_SEC;
}

Test(stack_properties, ten_times_the_frames_take_nothing_like_a_hundred_times_as_long)
{
	example_write("p", NULL);
	double small_seconds = cpu_seconds_for(10000);

	cr_expect_lt(cpu_seconds_for(100000), 40 * small_seconds);
}
