#include "cli/text/sections/advice.h"

#include "analyze/origin.h"
#include "cli/view/advice/advice_groups.h"
#include "cli/view/job/category.h"

#define USUAL_VERDICTS 2
#define USUAL_TIPS 3
#define USUAL_OTHER_LOOPS 4
/* The first verdict is given from the lower share on, the others from the higher. */
#define LEAST_FIRST_SHARE 0.05
#define LEAST_SHARE 0.1

static void print_verdict(const Page *page, const LoopView *loop, const Diagnosis *diagnosis)
{
	TimeCategory category = category_of(loop->function);
	bool is_foreign = page->view->total.samples && !category_is_tunable(category);

	if (is_foreign && category_is_parallel_runtime(category))
		terminal_paragraph(page->terminal, STYLE_ACCENT,
				   "Loop %u is part of %s: its time is waiting, not work to tune.",
				   loop->id, category_title(category));
	else
		terminal_paragraph(page->terminal, STYLE_ACCENT, "Loop %u %s%s%s%s", loop->id,
				   diagnosis->verdict, is_foreign ? " It is part of " : "",
				   is_foreign ? loop->function->module->name : "",
				   is_foreign ? ", so what can change is how it is called." : "");
}

static const char *const leads[] = {
	[GAIN_MODELLED] = "About ", [GAIN_CEILING] = "At most ", [GAIN_GUESSED] = "Perhaps "
};

static char *describe_gain(const Tip *tip)
{
	GString *text = g_string_new(NULL);
	double job_gain = tip_job_gain(tip);

	if (tip->gain <= 0) {
		g_string_append(text, "Gain unknown");
		if (tip->loop)
			g_string_append_printf(text, ", for loop %u", tip->loop->id);
		return g_string_free(text, FALSE);
	}
	g_string_append(text, leads[tip->basis]);
	/* "1.00x" would say nothing. */
	if (job_gain >= 1.005 || (job_gain > 0 && !tip->loop))
		g_string_append_printf(text, "%s for the job%s", format_gain(job_gain).text,
				       tip->loop ? ", " : "");
	if (tip->loop)
		g_string_append_printf(text, "%s for loop %u", format_gain(tip->gain).text,
				       tip->loop->id);
	if (tip->other_loop_count)
		g_string_append_printf(text, "; it helps %u more loop%s too", tip->other_loop_count,
				       format_plural(tip->other_loop_count));
	return g_string_free(text, FALSE);
}

static char *describe_others(const Page *page, const TipGroup *group)
{
	const GPtrArray *others = group->others;
	guint count = view_options_limit(page->options, USUAL_OTHER_LOOPS, others->len);
	GString *text = g_string_new(NULL);

	if (others->len == 0)
		return g_string_free(text, FALSE);
	g_string_printf(text, " The same goes for loop%s", format_plural(others->len));
	for (guint i = 0; i < count; i++) {
		const Tip *tip = g_ptr_array_index(others, i);

		g_string_append_printf(text, "%s %u (%s:%u)",
				       !i		     ? ""
				       : i + 1 < others->len ? ","
							     : " and",
				       tip->loop->id, origin_file_name(tip->file), tip->line);
	}
	if (count < others->len)
		g_string_append_printf(text, " and %u more", others->len - count);
	g_string_append_c(text, '.');
	if (tip_group_job_gain(group) > 0)
		g_string_append_printf(text, " %s%s for the job, with all of them changed.",
				       leads[group->first->basis],
				       format_gain(tip_group_job_gain(group)).text);
	return g_string_free(text, FALSE);
}

/* A `usual_count` of 0 is for them all. */
static void print_tips(const Page *page, const GArray *tips, guint usual_count)
{
	g_autoptr(GArray) groups = tips_group(tips);
	guint count = usual_count ? view_options_limit(page->options, usual_count, groups->len)
				  : groups->len;

	terminal_separate(page->terminal);
	terminal_paragraph(page->terminal, STYLE_HEADING,
			   "Advice (each gain is an estimate, for that change alone)");
	for (guint i = 0; i < count; i++) {
		const TipGroup *group = &g_array_index(groups, TipGroup, i);
		g_autofree char *gain = describe_gain(group->first);
		g_autofree char *others = describe_others(page, group);

		terminal_paragraph(page->terminal, STYLE_PLAIN, "%u. %s. %s%s", i + 1, gain,
				   group->first->text, others);
	}
	if (count < groups->len)
		terminal_paragraph(page->terminal, STYLE_FAINT, " … and %u more, with --top",
				   groups->len - count);
}

void advice_print_loop(const Page *page, const LoopView *loop)
{
	g_autoptr(Diagnosis) diagnosis = view_diagnose(page->view, loop, DIAGNOSE_ADVICE);
	g_autoptr(GArray) tips = view_loop_tips(page->view, loop, diagnosis);

	terminal_separate(page->terminal);
	print_verdict(page, loop, diagnosis);
	if (tips->len)
		print_tips(page, tips, 0);
}

static guint print_verdicts(const Page *page)
{
	const View *view = page->view;
	guint count = 0;

	for (guint i = 0; view->uarch && i < view->loops->len && count < USUAL_VERDICTS; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		if (view_share(view, loop->self) < (count ? LEAST_SHARE : LEAST_FIRST_SHARE))
			break;
		if (category_is_parallel_runtime(category_of(loop->function)))
			continue;
		g_autoptr(Diagnosis) diagnosis = view_diagnose(view, loop, 0);

		if (count++ == 0)
			terminal_separate(page->terminal);
		print_verdict(page, loop, diagnosis);
	}
	return count;
}

void section_advice(const Page *page)
{
	g_autoptr(GArray) tips = view_job_tips(page->view);
	guint verdicts = print_verdicts(page);

	if (tips->len)
		print_tips(page, tips, USUAL_TIPS);
	else if (verdicts)
		terminal_paragraph(page->terminal, STYLE_PLAIN,
				   "perfd knows of no change that would gain the job 2%% or more.");
}
