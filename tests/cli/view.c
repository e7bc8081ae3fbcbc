#include "cli/view/view.h"

#include <criterion/criterion.h>

#include "cli/view/source/assembly.h"
#include "cli/view/source/listing.h"
#include "tests/support/example.h"
#include "tests/support/shell.h"

TestSuite(view, .init = scratch_enter, .fini = scratch_leave);

static guint64 sum_weights(const GPtrArray *list, gsize offset)
{
	guint64 weight = 0;

	for (guint i = 0; i < list->len; i++)
		weight += ((const Tally *)((const char *)list->pdata[i] + offset))->weight;
	return weight;
}

/* The example, with more samples at any byte of its function and of either event. */
static View *create_random_view(GRand *random)
{
	Profile *profile = profile_load("p", NULL);

	cr_assert(profile);
	for (int i = g_rand_int_range(random, 0, 60); i > 0; i--) {
		SiteRow site = { 0, 0, { 0x1000 + g_rand_int_range(random, 0, 21) } };
		SampleRow sample = { g_rand_boolean(random) ? EVENT_CPU_CLOCK : EVENT_INSTRUCTIONS,
				     g_rand_int_range(random, 0, 2),
				     profile->sites->len,
				     1,
				     g_rand_int(random),
				     NO_FRAME,
				     false };

		g_array_append_val(profile->sites, site);
		g_array_append_val(profile->samples, sample);
	}
	return view_create(profile, (ViewFilter){ .tid = g_rand_boolean(random) ? 100 : 0 });
}

static void expect_function_adds_up(const View *view, const FunctionView *function)
{
	g_autoptr(GArray) rows = assembly_create(function);
	g_autoptr(GPtrArray) listings = listings_create(&function, 1);
	const LoopView *outer = &function->loops[0];
	const LoopView *inner = &function->loops[1];
	guint64 by_depth[3] = { 0 };

	for (guint i = 0; i < rows->len; i++) {
		const AssemblyRow *row = &g_array_index(rows, AssemblyRow, i);

		by_depth[row->block->loop + 1] += row->self.weight;
	}
	cr_assert_eq(by_depth[0] + outer->nest.weight, function->self.weight);
	cr_assert_eq(by_depth[1], outer->self.weight);
	cr_assert_eq(by_depth[2], inner->self.weight);
	cr_assert_eq(outer->self.weight + inner->nest.weight, outer->nest.weight);
	cr_assert_eq(sum_weights(view->blocks, offsetof(BlockView, self)), function->self.weight);
	cr_assert_eq(sum_weights(listings, offsetof(Listing, self)), function->self.weight);
	cr_assert_eq(((Listing *)listings->pdata[0])->total.weight, function->self.weight);
}

Test(view, instruction_block_loop_line_and_function_totals_add_up)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	example_write("p", NULL);
	for (int round = 0; round < 100; round++) {
		g_autoptr(View) view = create_random_view(random);
		guint64 total = view->total.weight;

		cr_assert_eq(sum_weights(view->modules, offsetof(ModuleView, self)), total);
		cr_assert_eq(sum_weights(view->threads, offsetof(ThreadView, self)), total);
		cr_assert_eq(sum_weights(view->functions, offsetof(FunctionView, self)), total);
		cr_assert_eq(sum_weights(view->lines, offsetof(LineView, self)), total);
		cr_assert_eq(sum_weights(view->loops, offsetof(LoopView, self)),
			     view->in_loops.weight);
		expect_function_adds_up(view, &view->all_functions[0]);
	}
}
