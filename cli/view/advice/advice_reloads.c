#include "cli/view/advice/advice_reloads.h"

#include "analyze/advice/reloads.h"
#include "analyze/advice/unoptimized.h"
#include "analyze/origin.h"
#include "cli/view/analysis.h"
#include "cli/view/job/category.h"
#include "cli/view/name.h"

/* A function with less of the time could not save the job enough. */
#define LEAST_FUNCTION_SHARE (2 * LEAST_SAVED_SHARE)

/* Fortran's and Rust's arguments are known not to overlap. */
static bool can_restrict(const FunctionView *function)
{
	Build build = build_parse(function->code->producer);

	return function->known && function->module->row->kind == MODULE_FILE &&
	       category_is_tunable(category_of(function)) && !build.is_fortran &&
	       !build.is_below_o2 && build.compiler != COMPILER_OTHER &&
	       build.compiler != COMPILER_ASSEMBLER && !unoptimized_is(function->code, &build);
}

static void advise(const View *view, const FunctionView *function, GArray *tips)
{
	const BodyView *body = view_outside_loops(view, function);

	if (body->path_count == 0)
		return;
	Reloads reloads = reloads_find(body->paths[0].analysis);
	double share = view_share(view, body->self) * body->paths[0].weight;
	Tip tip = { .kind = "alias",
		    .basis = GAIN_GUESSED,
		    .file = function->code->file,
		    .line = function->code->file ? function->code->line : 0,
		    .saved_share = share * (1 - 1 / reloads.gain) };

	if (reloads.gain < LEAST_GAIN)
		return;
	g_autofree char *name = name_bare(function->name);
	g_autofree char *place =
		tip.line ? g_strdup_printf(" (%s:%u)", origin_file_name(tip.file), tip.line) : NULL;

	tip.text = g_strdup_printf(
		"%.60s%s has %.0f%% of the time outside loops, and %u of its %u loads and stores "
		"repeat others, since its pointers might overlap. If they never do, declare them "
		"restrict; or work on local copies.",
		name, place ? place : "", 100 * view_share(view, body->self), reloads.repeats,
		reloads.accesses);
	tips_add_for_job(tips, tip);
}

void advise_on_reloads(const View *view, GArray *tips)
{
	for (guint i = 0; view->uarch && i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);
		double outside_loops = view_share(view, function->self);

		if (outside_loops < LEAST_FUNCTION_SHARE)
			return;
		for (guint j = 0; j < function->code->loops->len; j++)
			outside_loops -= view_share(view, function->loops[j].self);
		if (outside_loops >= LEAST_FUNCTION_SHARE && can_restrict(function))
			advise(view, function, tips);
	}
}
