#include "cli/text/page.h"

void section_next(const Page *page)
{
	g_autofree char *annotate = view_options_command(page->options, "annotate");
	g_autofree char *blocks = view_options_command(page->options, "blocks");

	terminal_separate(page->terminal);
	terminal_paragraph(page->terminal, STYLE_PLAIN, "Next: %s, %s", annotate, blocks);
}
