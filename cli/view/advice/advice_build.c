#include "cli/view/advice/advice_build.h"

#include "analyze/advice/unoptimized.h"
#include "cli/view/analysis.h"
#include "cli/view/job/summary.h"

#define LEAST_SHARE_BELOW_O2 0.2
#define LEAST_SHARE_IN_SSE 0.2
/* Some work stays even where every sampled instruction would go. */
#define MOST_SAVED_SHARE 0.95
/* Of the time of the functions seen so far, to go on looking for unoptimized ones. */
#define LEAST_UNOPTIMIZED_PART 0.1

typedef struct {
	double share;
	double saved_share;
	Build hottest;
} Unoptimized;

/* The model knows a hot loop better than its blocks tell, one by one. */
static double *find_loop_gains(const View *view, const FunctionView *function)
{
	double *gains = g_new0(double, function->code->loops->len + 1);

	for (guint i = 0; view->uarch && i < function->code->loops->len; i++) {
		if (view_share(view, function->loops[i].self) < LEAST_DIAGNOSED_SHARE)
			continue;
		g_autoptr(Diagnosis) diagnosis =
			view_diagnose(view, &function->loops[i], DIAGNOSE_ADVICE);

		if (diagnosis->advice->len)
			gains[i] = g_array_index(diagnosis->advice, Advice, 0).gain;
	}
	return gains;
}

static double sum_block_savings(const View *view, const FunctionView *function, const Build *build)
{
	g_autofree double *loop_gains = find_loop_gains(view, function);
	const Block *last = NULL;
	double part = 1;
	double saved_share = 0;

	for (guint i = 0; i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);
		const Block *block = function_block_at(function->code, charge->address);

		if (!block)
			continue;
		if (block != last)
			part = MIN(unoptimized_remaining_part(function->code, build, block),
				   block->loop == NO_INDEX ? 1
							   : 1 / MAX(loop_gains[block->loop], 1));
		last = block;
		saved_share += view_share(view, charge->self) * (1 - part);
	}
	return saved_share;
}

static Unoptimized find_unoptimized(const View *view)
{
	Unoptimized found = { 0 };
	Unoptimized small = { 0 };
	double seen_share = 0;

	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);
		double share = view_share(view, function->self);

		if (share <= 0 || (share < LEAST_DIAGNOSED_SHARE &&
				   found.share <= LEAST_UNOPTIMIZED_PART * seen_share))
			break;
		if (function->module->row->kind != MODULE_FILE ||
		    !category_is_tunable(category_of(function)))
			continue;
		Build build = build_parse(function->code->producer);
		Unoptimized *sum = unoptimized_is(function->code, &build)	? &found
				   : unoptimized_may_be(function->code, &build) ? &small
										: NULL;

		seen_share += share;
		if (!sum)
			continue;
		if (sum->share <= 0)
			sum->hottest = build;
		sum->share += share;
		sum->saved_share += sum_block_savings(view, function, &build);
	}
	/* The small functions were most likely built as the bulk of the others was. */
	if (found.share > 0 && 2 * found.share > seen_share - small.share) {
		found.share += small.share;
		found.saved_share += small.saved_share;
	}
	return found;
}

/* Whether it multiplies and adds without AVX, and does not wait for memory. */
static bool is_busy_in_sse(const View *view, const LoopView *loop)
{
	const FunctionView *function = loop->function;
	const BodyView *body = view_loop_body(view, loop);
	Compiler compiler = build_parse(function->code->producer).compiler;

	if (body->path_count == 0 || function->module->row->kind != MODULE_FILE ||
	    !category_is_tunable(category_of(function)) || compiler == COMPILER_OTHER ||
	    compiler == COMPILER_ASSEMBLER)
		return false;
	const VectorUse *uses = body->paths[0].analysis->metrics.vectors[DOMAIN_FLOAT];

	if (!uses[VECTOR_MUL].count || !uses[VECTOR_ADD_SUB].count ||
	    !path_uses_only_sse(body->paths[0].analysis))
		return false;
	g_autoptr(Diagnosis) diagnosis = view_diagnose(view, loop, DIAGNOSE_POTENTIAL);

	if (diagnosis->limit == LIMIT_RECURRENCE)
		return diagnosis->potential[REWRITE_FULLY_VECTORIZED] > 1;
	return diagnosis->limit != LIMIT_MEMORY && diagnosis->limit != LIMIT_ATOMICS;
}

static bool asks_for_avx(const Tip *tip)
{
	static const char *const kinds[] = { "fma", "wider", "vectorize", NULL };

	return tip->is_for_build && tip->saved_share >= LEAST_SAVED_SHARE &&
	       g_strv_contains(kinds, tip->kind);
}

/* The option costs nothing to try, even where the model can promise no loop a gain from it. */
static void advise_on_target(const View *view, GArray *tips)
{
	double share = 0;

	for (guint i = 0; i < tips->len; i++)
		if (asks_for_avx(&g_array_index(tips, Tip, i)))
			return;
	for (guint i = 0; view->uarch && i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		if (view_share(view, loop->self) >= LEAST_DIAGNOSED_SHARE &&
		    is_busy_in_sse(view, loop))
			share += view_share(view, loop->self);
	}
	if (share >= LEAST_SHARE_IN_SSE)
		tips_add_for_job(
			tips, (Tip){ .kind = "fma",
				     .is_for_build = true,
				     .text = g_strdup_printf(
					     "%.0f%% of the time is in loops that multiply and add "
					     "with SSE alone, and %s has wider vectors and fused "
					     "multiply-adds. Try a build with -march=native.",
					     100 * share, uarch_display_name(view->uarch)) });
}

void advise_on_build(const View *view, GArray *tips)
{
	Unoptimized found = find_unoptimized(view);
	double below_o2 = summary_of_build(view).below_o2;

	if (found.share >= LEAST_SHARE_BELOW_O2) {
		for (guint i = tips->len; i-- > 0;)
			if (g_str_equal(g_array_index(tips, Tip, i).kind, "optimize"))
				g_array_remove_index(tips, i);
		tips_add_for_job(
			tips,
			(Tip){ .kind = "optimize",
			       .basis = GAIN_GUESSED,
			       .saved_share = MIN(found.saved_share, MOST_SAVED_SHARE),
			       .is_for_build = true,
			       .text = g_strdup_printf(
				       "%.0f%% of the time is in code that %s without "
				       "optimization, and keeps its variables in memory. %s before "
				       "you tune it.",
				       100 * found.share,
				       found.hottest.has_options ? "was built" : "looks built",
				       unoptimized_remedy(&found.hottest)) });
	} else if (below_o2 >= LEAST_SHARE_BELOW_O2) {
		/* From -O1 or -Og the gain is mostly in inlining, which cannot be foreseen. */
		tips_add_for_job(
			tips,
			(Tip){ .kind = "optimize",
			       .is_for_build = true,
			       .text = g_strdup_printf(
				       "%.0f%% of the time is in code that was built with less "
				       "than -O2. Build it with -O2 or -O3 before you tune it.",
				       100 * below_o2) });
	} else {
		advise_on_target(view, tips);
	}
}
