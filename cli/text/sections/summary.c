/* The job as a whole, a line for each subject on which there is something to say. */
#include "cli/view/job/summary.h"

#include <math.h>

#include "cli/text/page.h"
#include "cli/view/analysis.h"

#define LEAST_CATEGORY_SHARE 0.01
#define LEAST_BUILD_SHARE 0.05
#define LEAST_POTENTIAL 1.05
#define MOST_CHIEF_LIBRARIES 3

static void append_item(GString *text, const char *separator, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

static void append_item(GString *text, const char *separator, const char *format, ...)
{
	va_list arguments;

	if (text->len)
		g_string_append(text, separator);
	va_start(arguments, format);
	g_string_append_vprintf(text, format, arguments);
	va_end(arguments);
}

static void print_loops(const Page *page)
{
	const View *view = page->view;
	g_autoptr(GString) text = g_string_new(NULL);

	if (view->in_loops.samples == 0) {
		terminal_paragraph(page->terminal, STYLE_PLAIN, "No sample fell in a known loop");
		return;
	}
	g_string_printf(text, "%s of the time is in loops, %s in innermost loops",
			format_share(view_share(view, view->in_loops)).text,
			format_share(view_share(view, view->in_innermost_loops)).text);
	if (!view_is_about_loops(view))
		g_string_append(text, "; look at the functions first");
	else if (view->uarch)
		g_string_append_printf(text, "; %.0f%% of that is vectorized",
				       100 * view_vectorized_share(view));
	terminal_paragraph(page->terminal, STYLE_PLAIN, "%s", text->str);
}

/* A job's own code is often in a library or two, which then have names of their own here. Returns
 * their number. */
static guint find_chief_libraries(const View *view, double others_share, const ModuleView **chief)
{
	guint count = 0;

	for (guint i = 0; i < view->modules->len && count < MOST_CHIEF_LIBRARIES; i++) {
		const ModuleView *module = g_ptr_array_index(view->modules, i);
		double share = view_share(view, module->self);

		if (share >= LEAST_CATEGORY_SHARE && share > others_share / 4 &&
		    module->row->kind == MODULE_FILE &&
		    category_of(&(FunctionView){ .module = module, .name = "" }) ==
			    CATEGORY_OTHERS) {
			chief[count++] = module;
			others_share -= share;
		}
	}
	return count;
}

static void print_categories(const Page *page, const Summary *summary)
{
	const ModuleView *libraries[MOST_CHIEF_LIBRARIES];
	guint library_count =
		find_chief_libraries(page->view, summary->categories[CATEGORY_OTHERS], libraries);
	double shares[CATEGORY_COUNT + MOST_CHIEF_LIBRARIES] = { 0 };
	const char *titles[CATEGORY_COUNT + MOST_CHIEF_LIBRARIES] = { 0 };
	g_autoptr(GString) text = g_string_new(NULL);

	for (TimeCategory category = 0; category < CATEGORY_COUNT; category++) {
		shares[category] = summary->categories[category];
		titles[category] = category_title(category);
	}
	for (guint i = 0; i < library_count; i++) {
		shares[CATEGORY_COUNT + i] = view_share(page->view, libraries[i]->self);
		titles[CATEGORY_COUNT + i] = libraries[i]->name;
		shares[CATEGORY_OTHERS] -= shares[CATEGORY_COUNT + i];
	}
	for (;;) {
		guint most = 0;

		for (guint i = 1; i < G_N_ELEMENTS(shares); i++)
			if (shares[i] > shares[most])
				most = i;
		if (shares[most] < LEAST_CATEGORY_SHARE)
			break;
		append_item(text, ", ", "%.0f%% %s", 100 * shares[most], titles[most]);
		if (most == CATEGORY_SYSTEM && summary->in_page_faults >= LEAST_CATEGORY_SHARE)
			g_string_append_printf(text, " (%.0f%% in page faults)",
					       100 * summary->in_page_faults);
		shares[most] = 0;
	}
	if (!isnan(summary->access_efficiency) && view_is_about_loops(page->view))
		g_string_append_printf(text, "; array access efficiency %.0f%%",
				       100 * summary->access_efficiency);
	terminal_paragraph(page->terminal, STYLE_PLAIN, "Time: %s", text->str);
}

static void print_potential(const Page *page, const Summary *summary)
{
	static const char *const names[REWRITE_COUNT] = {
		[REWRITE_NO_SCALAR_INTEGER] = "without integer work",
		[REWRITE_FLOAT_VECTORIZED] = "with vector FP",
		[REWRITE_FULLY_VECTORIZED] = "fully vectorized",
	};
	g_autoptr(GString) text = g_string_new(NULL);
	guint loops = 0;

	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++) {
		if (summary->potential[rewrite].gain < LEAST_POTENTIAL)
			continue;
		append_item(text, ", ", "%s %s", format_gain(summary->potential[rewrite].gain).text,
			    names[rewrite]);
		loops = summary->potential[rewrite].loops_for_most;
	}
	if (loops > 1)
		g_string_append_printf(text, " (80%% of it in %u loops)", loops);
	if (text->len)
		terminal_paragraph(page->terminal, STYLE_PLAIN, "What if (modelled): %s",
				   text->str);
}

static void print_balance(const Page *page, const Balance *balance)
{
	if (balance->thread_count < 2)
		return;
	terminal_paragraph(page->terminal, balance->is_uneven ? STYLE_WARM : STYLE_PLAIN,
			   "Balance: %s threads work %s to %s each; at best %s if they were even "
			   "and never waited",
			   format_count(balance->thread_count).text,
			   format_seconds(balance->least_work_seconds).text,
			   format_seconds(balance->most_work_seconds).text,
			   format_gain(balance->perfect_balance_gain).text);
}

static void append_share(GString *text, double share, const char *what)
{
	if (share >= LEAST_BUILD_SHARE)
		append_item(text, "; ", "%.0f%% %s", 100 * share, what);
}

static void print_build(const Page *page, const BuildSummary *build)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (build->hottest.has_options)
		g_string_printf(text, "the hottest code has %s", build->hottest.level);
	append_share(text, build->below_o2, "of the time lacks -O2 or -O3");
	if (page->view->uarch)
		append_share(text, build->without_march, "lacks -march for this CPU");
	append_share(text, build->without_debug_info, "lacks -g");
	append_share(text, build->without_options, "has unknown options");
	if (build->without_march < LEAST_BUILD_SHARE)
		append_share(text, build->only_sse, "is in loops that use SSE but no AVX");
	if (text->len)
		terminal_paragraph(page->terminal,
				   build->below_o2 >= LEAST_BUILD_SHARE ? STYLE_WARM : STYLE_PLAIN,
				   "Build: %s", text->str);
}

void section_summary(const Page *page)
{
	Summary summary = summary_of(page->view);

	print_loops(page);
	print_categories(page, &summary);
	print_balance(page, &summary.balance);
	print_build(page, &summary.build);
	print_potential(page, &summary);
}
