#include "cli/view/counts.h"

#include <math.h>

#include "analyze/counts/errors.h"
#include "cli/view/samples/cores.h"
#include "cli/view/samples/ipc.h"

/* Without a PMU, cycles come from a clock that was measured once, and that varies with load. */
#define CLOCK_ERROR 0.02
#define LARGEST_IPC_ERROR 0.5
#define NANOSECONDS_PER_SECOND 1e9

static guint function_id(const View *view, const FunctionView *function)
{
	return (guint)(function - view->all_functions);
}

static Place *find_places(const Profile *profile)
{
	Place *places = g_new0(Place, profile->sites->len);

	for (guint i = 0; i < profile->sites->len; i++) {
		const SiteRow *site = &g_array_index(profile->sites, SiteRow, i);

		if (site->function != NO_INDEX)
			places[i] = place_find(profile->functions->pdata[site->function],
					       (guint)site->function, site->address);
	}
	return places;
}

static guint list_stack(const Profile *profile, const Place *places, const SampleRow *sample,
			Place *stack)
{
	guint depth = 0;

	stack[depth++] = places[sample->site];
	for (guint number = sample->caller; number != NO_FRAME;) {
		const FrameRow *frame = &g_array_index(profile->frames, FrameRow, number - 1);

		stack[depth++] = frame->kind == FRAME_CALL ? places[frame->site] : (Place){ 0 };
		number = frame->caller;
	}
	return depth;
}

static void take_samples(View *view, Census *census)
{
	const Profile *profile = view->profile;
	g_autofree Place *places = find_places(profile);
	g_autofree Place *stack = g_new(Place, MAX_FRAME_DEPTH + 1);

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);
		Amount amount = { (double)sample->count, (double)sample->weight };

		if (!view_filter_keeps_sample(view->filter, profile, sample))
			continue;
		if (ipc_counts_row(view, sample))
			census_add_instructions(census, places[sample->site], amount);
		else if (sample->event == profile->session.event && profile->evidence->len > 0)
			census_add_time(census, stack, list_stack(profile, places, sample, stack),
					amount);
	}
}

/* Where every instruction was counted, a block ran as often as its instructions. A repeated string
 * instruction counts once for each repeat, so the least is taken. */
static void add_exact_totals(const View *view, Census *census, GArray *evidence)
{
	for (guint id = 0; id < view->profile->functions->len; id++) {
		const FunctionView *function = &view->all_functions[id];
		g_autofree guint64 *least = g_new0(guint64, function->code->blocks->len);

		for (guint i = 0; i < function->charges->len; i++) {
			const Charge *charge = &g_array_index(function->charges, Charge, i);
			gint block = function_find_block(function->code, charge->address);

			if (block != NO_INDEX &&
			    (!least[block] || charge->self.samples < least[block]))
				least[block] = charge->self.samples;
		}
		census_add_function(census, id, function->code);
		for (guint i = 0; i < function->code->blocks->len; i++) {
			Evidence total = { { EVIDENCE_TOTAL, MEASURE_EXACT, { id, i }, { id, i } },
					   evidence_observe(1, (double)least[i]) };

			if (least[i] > 0)
				g_array_append_val(evidence, total);
		}
	}
}

/* Rates and ratios hold for any thread, but totals only for all together, and a rate only for the
 * kinds of core that it was measured on. */
static GArray *select_evidence(const View *view, Census *census)
{
	const Profile *profile = view->profile;
	GArray *selected = g_array_new(FALSE, FALSE, sizeof(Evidence));
	g_autofree bool *blurred = cores_find_blurred(view);

	for (guint i = 0; i < profile->evidence->len; i++) {
		const Evidence *row = &g_array_index(profile->evidence, Evidence, i);
		guint function = row->key.block.function;
		guint per = row->key.per.function;

		if (view_filter_is_set(view->filter) &&
		    (row->key.kind == EVIDENCE_TOTAL || row->key.kind == EVIDENCE_STEADY ||
		     (row->key.kind == EVIDENCE_RATE && blurred[per])))
			continue;
		census_add_function(census, function, profile->functions->pdata[function]);
		census_add_function(census, per, profile->functions->pdata[per]);
		g_array_append_vals(selected, row, 1);
	}
	if (!view_is_timed(view))
		add_exact_totals(view, census, selected);
	return selected;
}

/* The cycles in a unit of the samples' weight. */
static Measure cycles_per_weight(const View *view, MeasureSource source)
{
	if (view->session->event == EVENT_CYCLES)
		return (Measure){ 1, 0, source };
	if (cores_clock_hz(view) <= 0)
		return (Measure){ 0 };
	return (Measure){ cores_clock_hz(view) / NANOSECONDS_PER_SECOND, CLOCK_ERROR, source };
}

static Measure cycles_for_each(const View *view, Tally time, Measure count)
{
	Amount amount = { (double)time.samples, (double)time.weight };
	Measure weight = { amount.weight, errors_of_time(amount, 0), count.source };

	if (time.samples == 0)
		return (Measure){ 0 };
	return measure_multiply(measure_divide(weight, count),
				cycles_per_weight(view, count.source));
}

/* Where the iterations rest on the same samples as the time, the error of those cancels. */
static Measure find_cycles_per_iteration(const View *view, const LoopView *loop, Amount total)
{
	Measure iterations = loop->counts.iterations;
	Measure cycles = cycles_for_each(view, loop->nest, iterations);
	const LoopView *timed = loop;

	while (timed && !measure_is_known(timed->counts.rate))
		timed = timed->parent;
	if (!measure_is_known(cycles) || !timed || iterations.source == MEASURE_PMU)
		return cycles;

	double samples = (double)loop->nest.samples;
	double share = MIN(samples / MAX(MAX(total.samples, (double)timed->nest.samples), 1), 1);
	double share_error = errors_of_time((Amount){ samples, 0 }, 0) * sqrt(1 - share);
	cycles.error = hypot(hypot(iterations.error, share_error),
			     cycles_per_weight(view, iterations.source).error);
	return cycles;
}

static void fill_function(View *view, FunctionView *function, const FunctionCensus *census)
{
	guint id = function_id(view, function);

	function->calls = estimate_calls(view->estimate, id);
	for (guint i = 0; i < function->code->loops->len; i++) {
		LoopView *loop = &function->loops[i];

		loop->counts = estimate_loop(view->estimate, id, i);
		if (census)
			loop->cycles_per_iteration =
				find_cycles_per_iteration(view, loop, census->loops[i].total);
	}
}

void counts_fill(View *view)
{
	g_autoptr(Census) census = census_create();
	g_autoptr(GArray) evidence = select_evidence(view, census);

	take_samples(view, census);
	ipc_charge_instructions(view);
	view->estimate = estimate_create(census, evidence);
	for (guint i = 0; i < view->function_count; i++)
		fill_function(view, &view->all_functions[i], census_function(census, i));
	for (guint i = 0; i < view->blocks->len; i++) {
		BlockView *block = view->blocks->pdata[i];
		const Block *first = function_block(block->function->code, 0);

		block->executions =
			counts_executions(view, block->function, (guint)(block->block - first));
	}
}

Measure counts_executions(const View *view, const FunctionView *function, guint block)
{
	return estimate_executions(view->estimate, (BlockId){ function_id(view, function), block });
}

Measure counts_instructions(Tally instructions)
{
	Amount sampled = { (double)instructions.samples, (double)instructions.weight };

	return errors_judge_pmu(sampled, 1, sampled);
}

Measure counts_ipc(const View *view, Tally instructions, Tally time)
{
	Measure cycles = cycles_for_each(view, time, counts_instructions(instructions));

	return cycles.error < LARGEST_IPC_ERROR && !cores_are_mixed(view)
		       ? measure_divide((Measure){ 1, 0, MEASURE_PMU }, cycles)
		       : (Measure){ 0 };
}
