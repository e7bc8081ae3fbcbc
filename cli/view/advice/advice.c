#include "cli/view/advice/advice.h"

#include "base/compare.h"
#include "cli/view/advice/advice_calls.h"
#include "cli/view/advice/advice_job.h"
#include "cli/view/advice/advice_paging.h"
#include "cli/view/advice/runtime.h"
#include "cli/view/advice/short_runs.h"
#include "cli/view/analysis.h"
#include "cli/view/job/category.h"
#include "cli/view/name.h"
#include "cli/view/samples/cores.h"

/* A gain that cannot be told is worth a try only in a loop as hot as this. */
#define LEAST_SHARE_WITHOUT_GAIN 0.05
/* A count with a greater error gives no gap, though its low end may show that a loop waits. */
#define MOST_ERROR 0.25

const char *tip_basis_name(const Tip *tip)
{
	static const char *const names[] = {
		[GAIN_MODELLED] = "model", [GAIN_CEILING] = "ceiling", [GAIN_GUESSED] = "guess"
	};

	return tip->gain > 0 ? names[tip->basis] : NULL;
}

double tip_job_gain(const Tip *tip)
{
	return tip->saved_share > 0 && tip->saved_share < 1 ? 1 / (1 - tip->saved_share) : 0;
}

static const Function *find_function(ElfVaddr entry, gconstpointer data)
{
	const View *view = ((const gconstpointer *)data)[0];
	const ModuleView *module = ((const gconstpointer *)data)[1];

	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		if (function->module == module && function->known &&
		    function->code->entry.value == entry.value)
			return function->code;
	}
	return NULL;
}

static char *shorten_name(const char *name)
{
	const guint width = 60;
	g_autofree char *bare = name_bare(name);

	return name_shorten(*bare ? bare : name, width);
}

static GArray *find_shares(const LoopView *loop)
{
	const GArray *charges = loop->function->charges;
	GArray *shares = g_array_new(FALSE, FALSE, sizeof(InstructionShare));

	for (guint i = 0; loop->self.weight && i < charges->len; i++) {
		const Charge *charge = &g_array_index(charges, Charge, i);
		InstructionShare share = { charge->address, (double)charge->self.weight /
								    (double)loop->self.weight };

		if (function_view_loop_at(loop->function, charge->address) == loop)
			g_array_append_val(shares, share);
	}
	return shares;
}

static void add_callees(const LoopView *loop, LoopFacts *facts)
{
	const GArray *sites = loop->function->call_sites;
	Charge most = { 0 };
	Tally own = { 0 };

	for (guint i = 0; sites && i < sites->len; i++) {
		const Charge *site = &g_array_index(sites, Charge, i);

		if (function_view_loop_at(loop->function, site->address) != loop)
			continue;
		tally_add(&own, site->self);
		if (site->self.weight > most.self.weight)
			most = *site;
	}
	facts->callee_share = 1 - (double)loop->nest.weight / (double)loop->total.weight;
	facts->costliest_call = most.address;
	facts->inner_loops_call_most = !loop_view_is_innermost(loop) &&
				       2 * own.weight < loop->total.weight - loop->nest.weight;
}

static void add_versions(const View *view, const LoopView *loop, LoopFacts *facts)
{
	const VersionView *version = view_loop_version(view, loop);
	Factors widest = view_loop_version(view, version->main)->factors;
	Tally all = { 0 };

	if (version->main == loop || version->role == VERSION_PEEL ||
	    widest.vector <= version->factors.vector)
		return;
	for (guint i = 0; i < version->group_count; i++)
		tally_add(&all, version->group[i]->self);
	facts->main_version_factor = MAX(widest.source_iterations, widest.vector);
	facts->share_of_versions = all.weight ? (double)loop->self.weight / (double)all.weight : 0;
}

static void add_measures(const View *view, const LoopView *loop, LoopFacts *facts)
{
	Measure cycles = loop->cycles_per_iteration;
	bool is_nearest;

	if (measure_is_known(loop->counts.trips) && loop->counts.trips.error <= MOST_ERROR) {
		facts->trips = loop->counts.trips.value;
		facts->trips_spread = MAX(loop->counts.trips_spread, 0);
	}
	/* Cycles of one core say nothing about the model of another. */
	if (!measure_is_known(cycles) || view->uarch != cores_uarch(view, &is_nearest))
		return;
	if (cycles.error > MOST_ERROR) {
		facts->least_cycles = cycles.value * MAX(1 - cycles.error, 0);
		return;
	}
	facts->measured_cycles = cycles.value;
	facts->measured_error = cycles.error;
}

/* Without samples, a path that calls is more likely than another to be for errors. */
static const PathAnalysis *choose_path(const BodyView *body)
{
	for (guint i = 0; !body->self.samples && i < body->path_count; i++)
		if (body->paths[i].analysis->metrics.calls == 0 &&
		    body->paths[i].analysis->metrics.flop > 0)
			return body->paths[i].analysis;
	return body->path_count ? body->paths[0].analysis : NULL;
}

/* A path runs as often as its time over its cycles. */
static double find_mean_cycles(const BodyView *body)
{
	double runs = 0;

	for (guint i = 0; body->self.samples && i < body->path_count; i++)
		runs += body->paths[i].weight /
			MAX(body->paths[i].analysis->prediction->cycles, 0.1);
	return runs > 0 ? 1 / runs : 0;
}

static bool enters_inner_loops(const BodyView *body)
{
	const LoopView *loop = body->loop;

	return !loop_view_is_innermost(loop) &&
	       (!body->path_count || body->paths[0].route->inner_loop_count > 0 ||
		!loop_view_works_alone(loop));
}

Diagnosis *view_diagnose(const View *view, const LoopView *loop, DiagnoseFlags flags)
{
	const BodyView *body = view_loop_body(view, loop);
	g_autoptr(GArray) shares = find_shares(loop);
	gconstpointer scope[] = { view, loop->function->module };
	LoopFacts facts = {
		.function = loop->function->code,
		.loop = (guint)(loop - loop->function->loops),
		.path = choose_path(body),
		.enters_inner_loops = enters_inner_loops(body),
		.has_other_paths = body->total_paths > 1,
		.shares = (const InstructionShare *)shares->data,
		.share_count = shares->len,
		/* Counted instructions do not show where a loop waits. */
		.samples = view_is_timed(view) ? loop->self.samples : 0,
		.seems_short = view_is_timed(view) && short_runs_seen_in(loop),
		.mean_cycles = find_mean_cycles(body),
		.is_generated = loop->function->module->row->kind != MODULE_FILE,
		.find_function = view_share(view, loop->total) >= LEAST_DIAGNOSED_SHARE
					 ? find_function
					 : NULL,
		.find_data = scope,
		.shorten_name = shorten_name,
	};

	for (; facts.path_count < body->path_count; facts.path_count++)
		facts.paths[facts.path_count] = body->paths[facts.path_count].analysis;
	if (loop->total.weight > loop->nest.weight)
		add_callees(loop, &facts);
	if (view_is_timed(view) && loop->nest.weight)
		facts.own_share = (double)loop->self.weight / (double)loop->nest.weight;
	add_versions(view, loop, &facts);
	add_measures(view, loop, &facts);
	/* Whoever analyzes a library without running it may well be its author. */
	if (view->total.samples && !category_is_tunable(category_of(loop->function)))
		flags = 0;
	Diagnosis *diagnosis = diagnosis_create(view_model(view), &facts, flags);

	/* Asked last, since it goes through all the samples. */
	if (diagnosis->advice->len && runtime_holds(view, loop->function))
		g_array_set_size(diagnosis->advice, 0);
	return diagnosis;
}

static void clear_tip(gpointer tip)
{
	g_free(((Tip *)tip)->text);
}

static GArray *create_tips(void)
{
	GArray *tips = g_array_new(FALSE, FALSE, sizeof(Tip));

	g_array_set_clear_func(tips, clear_tip);
	return tips;
}

void tips_add_for_job(GArray *tips, Tip tip)
{
	tip.gain = tip_job_gain(&tip);
	g_array_append_val(tips, tip);
}

/* Other tuning should wait until the compiler has done its part. */
static double rank_of(const Tip *tip)
{
	return tip->saved_share + (!tip->loop && g_str_equal(tip->kind, "optimize"));
}

static gint compare_tips(gconstpointer a, gconstpointer b)
{
	double left = rank_of(a);
	double right = rank_of(b);

	return COMPARE(right, left);
}

/* All but that on page faults, which the job gets once for all its loops. */
static GArray *find_loop_tips(const View *view, const LoopView *loop, const Diagnosis *diagnosis)
{
	GArray *tips = create_tips();

	for (guint i = 0; i < diagnosis->advice->len; i++) {
		const Advice *advice = &g_array_index(diagnosis->advice, Advice, i);

		/* Fresh pages are what is not in the cache, and they have advice of their own. */
		if (g_str_equal(advice->kind, "locality") && advice_is_mostly_faults(view, loop))
			continue;
		double share = view_share(view, advice->covers_callees ? loop->total : loop->self);
		Tip tip = { .kind = advice->kind,
			    .text = g_strdup(advice->text),
			    .gain = advice->gain,
			    .basis = advice->basis,
			    .saved_share = advice->gain > 0 ? share * (1 - 1 / advice->gain) : 0,
			    .loop = loop,
			    .file = advice->file,
			    .line = advice->line,
			    .is_for_build = advice->is_for_build };

		g_array_append_val(tips, tip);
	}
	if (!diagnosis->repeats && !tips->len)
		advise_on_spots(view, loop, tips);
	advise_on_calls(view, loop, tips);
	return tips;
}

GArray *view_loop_tips(const View *view, const LoopView *loop, const Diagnosis *diagnosis)
{
	GArray *tips = find_loop_tips(view, loop, diagnosis);

	if (view_share(view, loop->total) >= LEAST_SAVED_SHARE)
		advise_on_paging(view, loop, tips);
	g_array_sort(tips, compare_tips);
	return tips;
}

/* Copies of one source loop need one change, as do the loops of one build. */
static bool is_same_change(const Tip *a, const Tip *b)
{
	if (!g_str_equal(a->kind, b->kind) || a->loop == b->loop ||
	    a->is_for_build != b->is_for_build)
		return false;
	if (a->is_for_build)
		return a->loop->function->module == b->loop->function->module;
	return a->line && a->line == b->line && g_strcmp0(a->file, b->file) == 0;
}

static void merge_tip(GArray *tips, Tip tip)
{
	for (guint i = 0; i < tips->len; i++) {
		Tip *known = &g_array_index(tips, Tip, i);

		if (is_same_change(known, &tip)) {
			known->saved_share += tip.saved_share;
			known->other_loop_count++;
			return;
		}
	}
	tip.text = g_strdup(tip.text);
	g_array_append_val(tips, tip);
}

static bool is_worthwhile(const View *view, const Tip *tip)
{
	if (tip->gain > 0)
		return tip->saved_share >= LEAST_SAVED_SHARE;
	return !tip->loop || tip->is_for_callees ||
	       view_share(view, tip->loop->self) >= LEAST_SHARE_WITHOUT_GAIN;
}

GArray *view_job_tips(const View *view)
{
	GArray *tips = create_tips();

	for (guint i = 0; view->uarch && i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		if (view_share(view, loop->self) < LEAST_DIAGNOSED_SHARE &&
		    view_share(view, loop->total) < LEAST_SAVED_SHARE)
			continue;
		g_autoptr(Diagnosis) diagnosis = view_diagnose(view, loop, DIAGNOSE_ADVICE);
		g_autoptr(GArray) own = find_loop_tips(view, loop, diagnosis);

		for (guint j = 0; j < own->len; j++)
			merge_tip(tips, g_array_index(own, Tip, j));
	}
	advise_on_job(view, tips);
	advise_on_io(view, tips);
	advise_on_paging(view, NULL, tips);
	for (guint i = tips->len; i-- > 0;)
		if (!is_worthwhile(view, &g_array_index(tips, Tip, i)))
			g_array_remove_index(tips, i);
	g_array_sort(tips, compare_tips);
	return tips;
}
