#include "cli/text/comparison.h"

#include "cli/text/format.h"
#include "cli/view/name.h"

#define USUAL_ROWS 15
#define LEAST_SHARE 0.005
#define USUAL_FUNCTIONS 10
#define LEAST_FUNCTION_SHARE 0.02

/* By ChangeKind. */
static const Style styles[] = { STYLE_FAINT, STYLE_FAINT, STYLE_ACCENT, STYLE_HOT };

static Figure format_change(Change change)
{
	Figure figure = { "too few samples" };
	bool of_share = g_strcmp0(change.basis, "share") == 0;

	if (change.kind == CHANGE_NOISE)
		g_snprintf(figure.text, sizeof(figure.text), "noise (%+.0f%%)",
			   100 * (change.ratio - 1));
	else if (change.kind == CHANGE_SLOWER)
		g_snprintf(figure.text, sizeof(figure.text), "%.2fx %s", change.ratio,
			   of_share ? "the share" : "slower");
	else if (change.kind == CHANGE_FASTER)
		g_snprintf(figure.text, sizeof(figure.text), "%.2fx %s",
			   of_share ? change.ratio : 1 / change.ratio,
			   of_share ? "the share" : "faster");
	return figure;
}

static Figure format_amount(const Comparison *comparison, const View *view, Tally tally)
{
	if (!comparison->are_whole_runs)
		return format_share(view_share(view, tally));
	return view_is_timed(view) ? format_seconds(view_seconds(view, tally))
				   : format_count(tally.weight);
}

/* A figure of 0 is not known. The cell is empty if neither is. */
static void add_cycles(Table *table, double before, double after)
{
	Figure texts[] = { { "?" }, { "?" } };
	double values[] = { before, after };

	for (guint i = 0; i < 2; i++)
		if (values[i] > 0)
			g_snprintf(texts[i].text, sizeof(texts[i].text), "%.*f",
				   values[i] < 10 ? 2 : 1, values[i]);
	if (before > 0 || after > 0)
		table_add(table, "%s → %s", texts[0].text, texts[1].text);
	else
		table_add(table, "%s", "");
}

static void add_row(Table *table, const Comparison *comparison, const LoopComparison *loop)
{
	const LoopView *shown = loop->after.hottest ?: loop->before.hottest;

	if (!shown)
		return;

	g_autofree char *place = format_loop_place(shown);

	table_add(table, "%s → %s",
		  format_amount(comparison, comparison->before, loop->before.self).text,
		  format_amount(comparison, comparison->after, loop->after.self).text);
	table_add_styled(table, styles[loop->change.kind], "%s",
			 !loop->before.hottest	? "new"
			 : !loop->after.hottest ? "gone"
						: format_change(loop->change).text);
	table_add(table, "%s", place);
	table_add(table, "%s", shown->function->name);
	add_cycles(table, loop->before.cycles.value, loop->after.cycles.value);
	table_add(table, "%.0f%% → %.0f%%", 100 * loop->before.vectorization,
		  100 * loop->after.vectorization);
	add_cycles(table, loop->before.bound_cycles, loop->after.bound_cycles);
}

static void print_total(Terminal *terminal, const Comparison *comparison)
{
	const View *before = comparison->before;
	const View *after = comparison->after;

	if (comparison->are_whole_runs)
		terminal_paragraph(terminal, STYLE_HEADING, "%s: %s → %s of %s, %s",
				   after->session->command,
				   format_amount(comparison, before, before->total).text,
				   format_amount(comparison, after, after->total).text,
				   view_is_timed(after) ? "CPU time" : "instructions",
				   format_change(comparison->total).text);
	else
		terminal_paragraph(
			terminal, STYLE_HEADING,
			"%s: these are parts of runs, so loops are compared by cycles for an "
			"iteration where both have them, and otherwise by share",
			after->session->command);
}

static void print_functions(Terminal *terminal, const Comparison *comparison,
			    const ViewOptions *options)
{
	static const Column columns[] = {
		{ "Self", .right_aligned = true },
		{ .title = "Change" },
		{ "Outside loops, in", .shorten = name_shorten },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	guint count = view_options_limit(options, USUAL_FUNCTIONS, comparison->functions->len);

	for (guint i = 0; i < count; i++) {
		const FunctionComparison *row = comparison->functions->pdata[i];

		if (!options->top && row->share < LEAST_FUNCTION_SHARE)
			break;
		table_add(table, "%s → %s",
			  format_amount(comparison, comparison->before, row->before).text,
			  format_amount(comparison, comparison->after, row->after).text);
		table_add_styled(table, styles[row->change.kind], "%s",
				 !row->before.samples  ? "new"
				 : !row->after.samples ? "gone"
						       : format_change(row->change).text);
		table_add(table, "%s", row->name);
	}
	terminal_separate(terminal);
	table_print(table, terminal);
}

void comparison_print(const Comparison *comparison, const ViewOptions *options)
{
	static const Column columns[] = {
		{ "Self", .right_aligned = true },
		{ .title = "Change" },
		{ "Source", .shorten = format_shorten_loop_place },
		{ "Function", .shorten = name_shorten },
		{ "Cycles/iter", .right_aligned = true, .optional = true },
		{ "Vector", .right_aligned = true, .optional = true },
		{ "Bound", .right_aligned = true, .optional = true },
	};
	g_autoptr(Terminal) terminal = terminal_create();
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	guint count = view_options_limit(options, USUAL_ROWS, comparison->loops->len);

	for (guint i = 0; i < count; i++) {
		const LoopComparison *loop = &g_array_index(comparison->loops, LoopComparison, i);

		if (options->top || MAX(loop->before.share, loop->after.share) >= LEAST_SHARE)
			add_row(table, comparison, loop);
	}
	print_total(terminal, comparison);
	terminal_separate(terminal);
	table_print(table, terminal);
	print_functions(terminal, comparison, options);
	if (!view_is_timed(comparison->after))
		return;
	terminal_separate(terminal);
	terminal_paragraph(
		terminal, STYLE_FAINT,
		"Cycles are measured and bounds modelled, both for a source iteration. Noise is "
		"what sampling explains; a busy machine adds its own.");
}
