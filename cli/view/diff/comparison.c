#include "cli/view/diff/comparison.h"

#include <math.h>

#include "analyze/placement.h"
#include "base/compare.h"
#include "cli/view/analysis.h"
#include "cli/view/diff/source_loops.h"
#include "cli/view/loop/last_pass.h"

/* Many loops are compared at once, so 95% would cry wolf in most reports. */
#define STANDARD_ERRORS 3.0
#define LEAST_SAMPLES 10
/* A loop that has less of the job's time does not fail a check by itself. */
#define LEAST_SHARE_TO_FAIL 0.02
#define LEAST_SHARE_TO_MODEL 0.001

static void add_model(LoopSide *side, const View *view)
{
	const BodyView *body = view_loop_body(view, side->hottest);
	guint factor = view_loop_version(view, side->hottest)->factors.source_iterations;

	side->vectorization = body->vectorization;
	if (factor == 0 || !loop_view_is_innermost(side->hottest))
		return;
	side->cycles = measure_divide(side->hottest->cycles_per_iteration,
				      last_pass_of_loop(view, side->hottest).source_iterations);
	for (guint i = 0; i < body->path_count; i++)
		side->bound_cycles += body->paths[i].weight *
				      body->paths[i].analysis->prediction->bounds.overall / factor;
}

static LoopSide describe_side(const View *view, const SourceLoop *loop)
{
	LoopSide side = { 0 };

	for (guint i = 0; loop && i < loop->versions->len; i++) {
		const LoopView *version = loop->versions->pdata[i];

		tally_add(&side.self, version->self);
		if (!side.hottest || version->self.weight > side.hottest->self.weight)
			side.hottest = version;
	}
	side.share = view_share(view, side.self);
	side.seconds = view_seconds(view, side.self);
	if (side.hottest && side.share >= LEAST_SHARE_TO_MODEL)
		add_model(&side, view);
	return side;
}

static Change judge(double before, double after, double error, const char *basis)
{
	Change change = { CHANGE_NOISE, after / before, error, basis };

	if (fabs(log(change.ratio)) > error)
		change.kind = change.ratio > 1 ? CHANGE_SLOWER : CHANGE_FASTER;
	return change;
}

/* No sample at all is taken as half of one. */
static Change compare_tallies(const Comparison *comparison, Tally before, Tally after)
{
	const View *views[] = { comparison->before, comparison->after };
	Tally tallies[] = { before, after };
	double amounts[2];
	double variance = 0;

	if (before.samples + after.samples < LEAST_SAMPLES)
		return (Change){ 0 };
	for (guint i = 0; i < 2; i++) {
		double samples = MAX((double)tallies[i].samples, 0.5);
		Tally measured = tallies[i].samples ? tallies[i] : views[i]->total;

		amounts[i] = !comparison->are_whole_runs ? view_share(views[i], measured)
			     : view_is_timed(views[i])	 ? view_seconds(views[i], measured)
							 : (double)measured.weight;
		amounts[i] *= samples / (double)measured.samples;
		variance += view_is_timed(views[i]) ? 1 / samples : 0;
	}
	return judge(amounts[0], amounts[1], STANDARD_ERRORS * sqrt(variance),
		     comparison->are_whole_runs ? "time" : "share");
}

static void add_loop(Comparison *comparison, const SourceLoop *before, const SourceLoop *after)
{
	LoopComparison loop = { .before = describe_side(comparison->before, before),
				.after = describe_side(comparison->after, after) };
	Measure was = loop.before.cycles;
	Measure is = loop.after.cycles;

	if (loop.before.self.samples + loop.after.self.samples == 0)
		return;
	if (before && after && !comparison->are_whole_runs && was.value > 0 && is.value > 0)
		loop.change = judge(was.value, is.value,
				    hypot(was.error, is.error) * STANDARD_ERRORS / 2, "cycles");
	else if (before && after)
		loop.change = compare_tallies(comparison, loop.before.self, loop.after.self);
	g_array_append_val(comparison->loops, loop);
}

static void add_loops(Comparison *comparison, GHashTable *functions, bool are_after)
{
	GHashTableIter all;
	void *value = NULL;

	g_hash_table_iter_init(&all, functions);
	while (g_hash_table_iter_next(&all, NULL, &value)) {
		const GPtrArray *loops = value;

		for (guint i = 0; i < loops->len; i++) {
			const SourceLoop *loop = loops->pdata[i];

			if (!are_after)
				add_loop(comparison, loop, loop->counterpart);
			else if (!loop->counterpart)
				add_loop(comparison, NULL, loop);
		}
	}
}

static int hottest_first(const void *left, const void *right)
{
	const LoopComparison *a = left;
	const LoopComparison *b = right;
	double difference =
		MAX(b->before.share, b->after.share) - MAX(a->before.share, a->after.share);

	return COMPARE(difference, 0);
}

static void add_function(Comparison *comparison, GHashTable *by_name, const FunctionView *function,
			 bool is_after)
{
	const Function *code = function->code;

	for (guint i = 0; i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);

		if (function_view_loop_at(function, charge->address))
			continue;
		const Location *location = placement_find(code, charge->address);
		const char *name = (location ? function_string(code, location->function) : NULL)
					   ?: function->name;
		FunctionComparison *row = g_hash_table_lookup(by_name, name);

		if (!row) {
			row = g_new0(FunctionComparison, 1);
			row->name = name;
			g_hash_table_insert(by_name, (gpointer)name, row);
			g_ptr_array_add(comparison->functions, row);
		}
		tally_add(is_after ? &row->after : &row->before, charge->self);
	}
}

static int hottest_function_first(const void *left, const void *right)
{
	double a = (*(const FunctionComparison *const *)left)->share;
	double b = (*(const FunctionComparison *const *)right)->share;

	return COMPARE(b, a);
}

static void add_functions(Comparison *comparison)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	const View *views[] = { comparison->before, comparison->after };

	comparison->functions = g_ptr_array_new_with_free_func(g_free);
	for (guint side = 0; side < G_N_ELEMENTS(views); side++)
		for (guint i = 0; i < views[side]->functions->len; i++)
			add_function(comparison, by_name, views[side]->functions->pdata[i], side);
	for (guint i = 0; i < comparison->functions->len; i++) {
		FunctionComparison *row = comparison->functions->pdata[i];

		row->share =
			MAX(view_share(views[0], row->before), view_share(views[1], row->after));
		row->change = compare_tallies(comparison, row->before, row->after);
	}
	g_ptr_array_sort(comparison->functions, hottest_function_first);
}

static bool is_whole_run(const View *view)
{
	return view->session->is_whole_run && view->session->complete;
}

Comparison *comparison_create(const View *before, const View *after)
{
	Comparison *comparison = g_new0(Comparison, 1);
	g_autoptr(GHashTable) old_loops = source_loops_find(before);
	g_autoptr(GHashTable) new_loops = source_loops_find(after);

	comparison->before = before;
	comparison->after = after;
	comparison->are_whole_runs = is_whole_run(before) && is_whole_run(after);
	comparison->loops = g_array_new(FALSE, FALSE, sizeof(LoopComparison));
	if (comparison->are_whole_runs)
		comparison->total = compare_tallies(comparison, before->total, after->total);
	view_prepare_loops(before, LEAST_SHARE_TO_MODEL, INFINITY);
	view_prepare_loops(after, LEAST_SHARE_TO_MODEL, INFINITY);
	source_loops_match(old_loops, new_loops);
	add_loops(comparison, old_loops, false);
	add_loops(comparison, new_loops, true);
	g_array_sort(comparison->loops, hottest_first);
	add_functions(comparison);
	return comparison;
}

void comparison_destroy(Comparison *comparison)
{
	g_array_unref(comparison->loops);
	g_ptr_array_unref(comparison->functions);
	g_free(comparison);
}

static bool exceeds(Change change, double fraction)
{
	return change.kind == CHANGE_SLOWER && change.ratio > 1 + fraction;
}

bool comparison_exceeds(const Comparison *comparison, double fraction)
{
	for (guint i = 0; i < comparison->loops->len; i++) {
		const LoopComparison *loop = &g_array_index(comparison->loops, LoopComparison, i);
		/* A share also grows when other code gets faster, so it alone proves nothing. */
		bool counts = g_strcmp0(loop->change.basis, "share") != 0;

		if (counts && loop->after.share >= LEAST_SHARE_TO_FAIL &&
		    exceeds(loop->change, fraction))
			return true;
	}
	return exceeds(comparison->total, fraction);
}

const char *change_kind_name(ChangeKind kind)
{
	static const char *const names[] = { "unknown", "noise", "faster", "slower" };

	return names[kind];
}
