#include "cli/text/page.h"

/* Above this, the totals lack less than their error. */
#define MOST_WHOLE_SHARE 0.99

static void add_part(GString *text, const View *view, Tally time, const char *what)
{
	if (time.samples)
		g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
				       format_share(view_share(view, time)).text, what);
}

void section_stack_ends(const Page *page)
{
	const View *view = page->view;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!view->stacks.taken ||
	    (view_share(view, view->stacks.whole) > MOST_WHOLE_SHARE && !page->options->top))
		return;
	add_part(text, view, view->stacks.cut, "cut (too deep, or not readable to the end)");
	add_part(text, view, view->stacks.broken, "broken (at code whose caller cannot be told)");
	add_part(text, view, view->stacks.folded, "folded (the profile had no room for more)");
	add_part(text, view, view->stacks.none, "not taken");
	if (text->len == 0)
		return;
	terminal_separate(page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_FAINT,
		"Call stacks, by time: %s. The totals of their missing callers lack that "
		"time.",
		text->str);
}
