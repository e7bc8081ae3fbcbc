#include "cli/view/job/summary.h"

#include <math.h>

#include "cli/view/analysis.h"
#include "cli/view/job/paging.h"

#define MOST_OF_THE_GAIN 0.8
#define LITTLE_IN_LOOPS 0.3

static void add_build(BuildSummary *summary, const Function *code, double share, bool is_hottest)
{
	Build build = build_parse(code->producer);

	if (is_hottest)
		summary->hottest = build;
	if (!code->producer && code->lines->len == 0)
		summary->without_debug_info += share;
	else if (!build.has_options)
		summary->without_options += build.compiler == COMPILER_ASSEMBLER ? 0 : share;
	summary->below_o2 += build.is_below_o2 ? share : 0;
	summary->without_march += build.has_options && !build.targets_cpu ? share : 0;
}

static void add_functions(Summary *summary, const View *view)
{
	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);
		double share = view_share(view, function->self);

		if (share <= 0)
			break;
		TimeCategory category = category_of(function);

		summary->categories[category] += share;
		if (!category_is_tunable(category) || !function->known)
			continue;
		if (function->module->row->kind == MODULE_FILE)
			add_build(&summary->build, function->code, share,
				  summary->in_user_code <= 0);
		summary->in_user_code += share;
	}
}

bool view_is_about_loops(const View *view)
{
	double work = 1;

	for (guint i = 0; i < view->stacks.waits->len; i++)
		work -= view_share(view, ((const LibraryCall *)view->stacks.waits->pdata[i])->time);
	return view_share(view, view->in_loops) >= LITTLE_IN_LOOPS * work;
}

BuildSummary summary_of_build(const View *view)
{
	Summary summary = { 0 };

	add_functions(&summary, view);
	return summary.build;
}

bool path_uses_only_sse(const PathAnalysis *path)
{
	bool has_sse = false;

	for (guint i = 0; i < path->code.count; i++) {
		if (!path->classes[i].is_simd)
			continue;
		if (path->code.instructions[i].info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
			return false;
		has_sse = true;
	}
	return has_sse;
}

static gint compare_descending(gconstpointer a, gconstpointer b)
{
	return (*(const double *)a < *(const double *)b) -
	       (*(const double *)a > *(const double *)b);
}

/* From the share of the time that each loop would save. */
static Potential sum_savings(GArray *savings)
{
	double all = 0;
	double some = 0;
	guint count = 0;

	g_array_sort(savings, compare_descending);
	for (guint i = 0; i < savings->len; i++)
		all += g_array_index(savings, double, i);
	while (count < savings->len && some / (1 - some) < MOST_OF_THE_GAIN * all / (1 - all))
		some += g_array_index(savings, double, count++);
	return (Potential){ 1 / (1 - all), count };
}

typedef struct {
	GArray *savings[REWRITE_COUNT];
	double branching_saving;
	double efficiency;
	double accessing_share;
} LoopSums;

static void add_loop(Summary *summary, LoopSums *sums, const View *view, const LoopView *loop)
{
	const BodyView *body = view_loop_body(view, loop);
	double share = view_share(view, loop->self);

	if (body->path_count == 0)
		return;
	g_autoptr(Diagnosis) diagnosis = view_diagnose(view, loop, DIAGNOSE_POTENTIAL);
	double efficiency = strides_efficiency(&body->paths[0].analysis->strides);

	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++) {
		double saving = share * (1 - 1 / diagnosis->potential[rewrite]);

		g_array_append_val(sums->savings[rewrite], saving);
		if (rewrite == REWRITE_FULLY_VECTORIZED && body->total_paths > 1)
			sums->branching_saving += saving;
	}
	if (!isnan(efficiency)) {
		sums->efficiency += share * efficiency;
		sums->accessing_share += share;
	}
	if (path_uses_only_sse(body->paths[0].analysis) &&
	    category_is_tunable(category_of(loop->function)))
		summary->build.only_sse += share;
}

Summary summary_of(const View *view)
{
	Summary summary = { .balance = balance_of(view) };
	LoopSums sums = { 0 };
	Paging paging = paging_of(view, NULL);

	summary.in_page_faults = view_share(view, kernel_time_sum(&paging.faults));
	view_prepare_loops(view, LEAST_DIAGNOSED_SHARE, LEAST_SAVED_SHARE);
	add_functions(&summary, view);
	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++)
		sums.savings[rewrite] = g_array_new(FALSE, FALSE, sizeof(double));
	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		if (view_share(view, loop->self) >= LEAST_DIAGNOSED_SHARE &&
		    !library_is_waiting(category_of(loop->function)))
			add_loop(&summary, &sums, view, loop);
	}
	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++) {
		summary.potential[rewrite] = sum_savings(sums.savings[rewrite]);
		g_array_unref(sums.savings[rewrite]);
	}
	summary.flow_complexity = 1 / (1 - sums.branching_saving);
	summary.access_efficiency =
		sums.accessing_share > 0 ? sums.efficiency / sums.accessing_share : NAN;
	return summary;
}
