#include "base/text.h"
#include "cli/text/page.h"

#define USUAL_ROWS 5

static const Column columns[] = {
	{ "Self", .right_aligned = true },
	{ "Module", .shorten = text_cut_start },
};

void section_modules(const Page *page)
{
	const GPtrArray *modules = page->view->modules;
	guint count = page_row_count(page, modules, offsetof(ModuleView, self), USUAL_ROWS);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	if (count < 2)
		return;
	for (guint i = 0; i < count; i++) {
		const ModuleView *module = g_ptr_array_index(modules, i);

		format_add_share(table, view_share(page->view, module->self));
		table_add(table, "%s", module->row->path);
	}
	page_print_table(page, table);
	page_print_rest(page, modules, offsetof(ModuleView, self), count, "module");
}
