/* How far the time on a line can be trusted. */
#include "cli/text/page.h"

#define LEAST_INFERRED_SHARE 0.01

void section_skid(const Page *page)
{
	const View *view = page->view;
	double inferred = view_share(view, view->on_inferred_lines);

	if (inferred >= LEAST_INFERRED_SHARE)
		terminal_paragraph(page->terminal, STYLE_FAINT,
				   "The compiler gave no line to %s of the total; it counts with "
				   "the code beside it.",
				   format_share(inferred).text);
	if (!view->total.samples || view->session->precise)
		return;
	terminal_paragraph(
		page->terminal, STYLE_FAINT, "Sampling was not precise: %s.",
		view->blocks->len
			? "each sample was moved back to the instruction that it waited for"
			: "time can show just after its cause");
}
