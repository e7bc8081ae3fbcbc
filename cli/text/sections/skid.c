#include "cli/text/page.h"

void section_skid(const Page *page)
{
	const View *view = page->view;

	if (!view->total.samples || view->session->precise)
		return;
	terminal_paragraph(
		page->terminal, STYLE_FAINT, "Sampling was not precise: %s.",
		view->blocks->len
			? "each sample was moved back to the instruction that it waited for"
			: "time can show just after its cause");
}
