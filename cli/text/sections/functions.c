#include "base/text.h"
#include "cli/text/counts.h"
#include "cli/text/page.h"
#include "cli/view/job/kernel.h"
#include "cli/view/name.h"
#include "cli/view/stacks/callers.h"

#define USUAL_ROWS 10
#define MAX_ALIASES 3
#define NAME_WIDTH 40
#define LEAST_DELAYED_SHARE 0.03

static const Column columns[] = {
	{ "Self", .right_aligned = true },
	{ "Total", .right_aligned = true },
	{ "Function", .shorten = name_shorten },
	{ "Called from", .shorten = name_shorten, .optional = 2 },
	{ "Module", .shorten = text_cut_end },
	{ "IPC", .right_aligned = true },
	{ "Source", .shorten = text_cut_start, .optional = true },
};

static char *short_name(const char *name)
{
	g_autofree char *printable = text_printable(name);

	return name_shorten(printable, NAME_WIDTH);
}

/* The time may be that of any function that the linker folded into this one. A library's internal
 * spelling of the same name is no news. */
static void print_aliases(const Page *page, const FunctionView *function)
{
	g_autoptr(GString) others = g_string_new("");
	const char *stem = function->name + strspn(function->name, "_");
	guint count = 0;

	for (char **alias = function->code->aliases; *alias; alias++) {
		if (strstr(*alias, stem) || ++count > MAX_ALIASES)
			continue;
		g_autofree char *other = short_name(*alias);

		g_string_append_printf(others, "%s%s", count > 1 ? ", " : "", other);
	}
	if (count > MAX_ALIASES)
		g_string_append_printf(others, " and %u more", count - MAX_ALIASES);
	g_autofree char *name = short_name(function->name);

	if (count > 0)
		terminal_paragraph(page->terminal, STYLE_PLAIN, "%s is the same code as %s.", name,
				   others->str);
}

/* A PMU's interrupt cannot be turned off, so its samples fall where the work is. */
static void print_delayed_samples(const Page *page, guint count)
{
	const View *view = page->view;
	g_autoptr(GString) names = g_string_new("");
	Tally delayed = { 0 };

	for (guint i = 0; view->session->event == EVENT_CPU_CLOCK && i < count; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		if (!kernel_enables_interrupts(function))
			continue;
		g_autofree char *name = short_name(function->name);

		g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
		tally_add(&delayed, function->self);
	}
	if (view_share(view, delayed) >= LEAST_DELAYED_SHARE)
		terminal_paragraph(
			page->terminal, STYLE_PLAIN,
			"The time in %s is the kernel's work with interrupts off, such as "
			"switching and waking threads or handling pages: a timer sees "
			"only where that ends.",
			names->str);
}

void section_functions(const Page *page)
{
	const GPtrArray *functions = page->view->functions;
	guint count = page_row_count(page, functions, offsetof(FunctionView, self), USUAL_ROWS);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < count; i++) {
		const FunctionView *function = g_ptr_array_index(functions, i);
		g_autofree char *place = format_line(function->code->file, function->code->line);

		format_add_share(table, view_share(page->view, function->self));
		format_add_total(table, page->view, function->total);
		table_add(table, "%s", function->name);
		table_add(table, "%s", callers_name_for(page->view, function) ?: "");
		table_add(table, "%s", function->module->name);
		counts_add_ipc(table, page->view, function->instructions, function->self);
		table_add(table, "%s", place);
	}
	page_print_table(page, table);
	page_print_rest(page, functions, offsetof(FunctionView, self), count, "function");
	for (guint i = 0; i < count; i++)
		print_aliases(page, g_ptr_array_index(functions, i));
	print_delayed_samples(page, count);
}
