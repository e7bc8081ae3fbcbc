#include "base/text.h"
#include "cli/text/page.h"
#include "cli/view/name.h"

#define USUAL_ROWS 10

static const Column columns[] = {
	{ "Self", .right_aligned = true },
	{ "Total", .right_aligned = true },
	{ "Function", .shorten = name_shorten },
	{ "Module", .shorten = text_cut_end },
	{ "Source", .shorten = text_cut_start, .optional = true },
};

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
		table_add(table, "%s", function->module->name);
		table_add(table, "%s", place);
	}
	page_print_table(page, table);
	page_print_rest(page, functions, offsetof(FunctionView, self), count, "function");
}
