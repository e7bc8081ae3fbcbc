#include "cli/text/page.h"

void section_next(const Page *page)
{
	g_autofree char *annotate = view_options_command(page->options, "annotate");
	g_autofree char *blocks = view_options_command(page->options, "blocks");
	g_autofree char *loop = view_options_command(page->options, "loop 1");
	bool has_loop = page->view->uarch && page->view->in_loops.samples;

	terminal_separate(page->terminal);
	terminal_paragraph(page->terminal, STYLE_PLAIN, "Next: %s%s%s, %s", has_loop ? loop : "",
			   has_loop ? ", " : "", annotate, blocks);
}
