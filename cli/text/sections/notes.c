#include "cli/text/page.h"

#define USUAL_NOTES 5
/* What is missing from a module with less time than this is not worth the user's effort. */
#define LEAST_SHARE 0.01

void section_notes(const Page *page)
{
	const GPtrArray *modules = page->view->modules;
	guint left = view_options_limit(page->options, USUAL_NOTES, modules->len);

	terminal_separate(page->terminal);
	for (guint i = 0; i < modules->len && left > 0; i++) {
		const ModuleView *module = g_ptr_array_index(modules, i);
		double share = view_share(page->view, module->self);

		if (!module->row->note || (share < LEAST_SHARE && !page->options->top))
			continue;
		terminal_paragraph(page->terminal, STYLE_PLAIN, "%s (%s of the time): %s",
				   module->name, format_share(share).text, module->row->note);
		left--;
	}
}
