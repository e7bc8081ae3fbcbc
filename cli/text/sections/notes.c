#include "cli/text/page.h"
#include "cli/view/stacks/library.h"

#define USUAL_NOTES 5
/* What is missing from a module with less time than this is not worth the user's effort. */
#define LEAST_SHARE 0.01

static void print_note(const Page *page, GPtrArray *modules)
{
	const char *note = ((const ModuleView *)modules->pdata[0])->row->note;
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < modules->len;) {
		const ModuleView *module = g_ptr_array_index(modules, i);
		Figure share = format_share(view_share(page->view, module->self));

		if (!g_str_equal(module->row->note, note)) {
			i++;
			continue;
		}
		if (names->len)
			g_string_append_printf(names, ", %s (%s)", module->name, share.text);
		else
			g_string_printf(names, "%s (%s of the %s)", module->name, share.text,
					format_weight_noun(page->view));
		g_ptr_array_remove_index(modules, i);
	}
	terminal_paragraph(page->terminal, STYLE_PLAIN, "%s: %s", names->str, note);
}

/* Nobody needs the source of a spin loop. */
static bool only_waits(const View *view, const ModuleView *module)
{
	return library_is_waiting(category_of(&(FunctionView){ .module = module, .name = "" })) &&
	       view->stacks.taken;
}

void section_notes(const Page *page)
{
	const GPtrArray *modules = page->view->modules;
	guint limit = view_options_limit(page->options, USUAL_NOTES, modules->len);
	g_autoptr(GPtrArray) noted = g_ptr_array_new();

	for (guint i = 0; i < modules->len && noted->len < limit; i++) {
		ModuleView *module = g_ptr_array_index(modules, i);

		if (module->row->note && ((view_share(page->view, module->self) >= LEAST_SHARE &&
					   !only_waits(page->view, module)) ||
					  page->options->top))
			g_ptr_array_add(noted, module);
	}
	terminal_separate(page->terminal);
	while (noted->len)
		print_note(page, noted);
}
