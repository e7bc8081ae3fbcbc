/* The list of a subject's paths, and the tables of those that matter. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/text/code/code_page.h"
#include "cli/text/sections/loop_model.h"

#define USUAL_DETAILED_PATHS 2
/* Of the loop's time, the share from which a later path gets its tables. */
#define LEAST_DETAILED_SHARE 0.15

static const Column columns[] = {
	{ "Path", .right_aligned = true },	   { "Share", .right_aligned = true },
	{ "Instructions", .right_aligned = true }, { "Vector", .right_aligned = true },
	{ "Cycles", .right_aligned = true },	   { .title = "Bound" },
	{ "Jumps", .shorten = text_cut_end },
};

/* Where a path goes on other than at the next instruction, which tells it from the rest. */
static char *format_jumps(const Function *code, const Path *route)
{
	GString *text = g_string_new(NULL);

	for (guint i = 1; i < route->block_count; i++)
		if (route->blocks[i] != route->blocks[i - 1] + 1)
			g_string_append_printf(
				text, "%s0x%" PRIx64, text->len ? " " : "to ",
				function_block(code, route->blocks[i])->address.value);
	return g_string_free(text, FALSE);
}

static void print_list(const Page *page, const BodyView *body)
{
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < body->path_count; i++) {
		const PathView *path = &body->paths[i];
		const Prediction *prediction = path->analysis->prediction;
		g_autofree char *jumps = format_jumps(body->function->code, path->route);

		table_add(table, "%u", i + 1);
		if (body->self.samples)
			table_add(table, "%.0f%%", 100 * path->route->share);
		else
			table_add(table, "%s", "");
		table_add(table, "%u", path->analysis->metrics.instructions);
		table_add(table, "%.0f%%", 100 * metrics_vectorization(&path->analysis->metrics));
		table_add(table, "%.2f", prediction->cycles);
		table_add(table, "%s", bound_kind_name(prediction->bounds.greatest));
		table_add(table, "%s", jumps);
	}
	code_print_heading(page, "%s paths through an iteration",
			   code_format_path_count(body->total_paths).text);
	table_print(table, page->terminal);
	terminal_paragraph(page->terminal, STYLE_FAINT, "%s%s --full gives each one's tables.",
			   body->total_paths > body->path_count ? "These cover the most. " : "",
			   body->self.samples
				   ? "The paths' shares of the loop are estimated from its blocks'."
				   : "With no samples, the longest comes first.");
}

static void print_path(const Page *page, const Subject *subject, guint index)
{
	const BodyView *body = subject->body;
	const PathView *path = &body->paths[index];
	const char *without = path->route->inner_loop_count ? ", without the loops inside" : "";

	if (!body->loop)
		code_print_heading(page, "%s", *without ? "Outside its loops" : "Its code");
	else if (body->total_paths > 1)
		code_print_heading(page, "Path %u%s", index + 1, without);
	else
		code_print_heading(page, "One iteration%s", without);
	code_print_metrics(page, path->analysis);
	code_print_cycles(page, subject, path->analysis);
	code_print_instructions(page, subject, path->analysis);
}

static void print_absence(const Page *page, const Subject *subject)
{
	const char *reason = "perfd could not read this code";

	if (!page->view->uarch)
		reason = "the job did not run on an x86-64 CPU";
	else if (subject->function->code->blocks->len)
		reason = "a path has more than " G_STRINGIFY(PATH_MAX_INSTRUCTIONS) " instructions";
	terminal_separate(page->terminal);
	terminal_paragraph(page->terminal, STYLE_WARM, "Loops and the model are not available: %s.",
			   reason);
}

void code_section_paths(const Page *page, const Subject *subject)
{
	const BodyView *body = subject->body;

	if (body->path_count == 0)
		print_absence(page, subject);
	else if (body->total_paths > 1)
		print_list(page, body);
	for (guint i = 0; i < body->path_count; i++)
		if (i == 0 || subject->options->full ||
		    (i < USUAL_DETAILED_PATHS &&
		     body->paths[i].route->share >= LEAST_DETAILED_SHARE))
			print_path(page, subject, i);
}

void code_section_assumptions(const Page *page, const Subject *subject)
{
	if (subject->body->path_count == 0)
		return;
	g_autofree char *core = format_uarch(page->view);

	terminal_separate(page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_FAINT,
		"Cycles are modelled for %s, not measured. The model assumes that data is in L1, "
		"that branches are predicted and that callees take no time. %s",
		core,
		subject->loop ? "It follows a value through memory where the addresses provably "
				"match, and "
				"takes different pointers not to overlap."
			      : "A function's blocks are taken once each, in the order of their "
				"addresses.");
}
