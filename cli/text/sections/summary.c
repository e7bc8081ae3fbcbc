#include "cli/text/page.h"
#include "cli/view/analysis.h"

void section_summary(const Page *page)
{
	const View *view = page->view;

	if (view->in_loops.samples == 0)
		terminal_paragraph(page->terminal, STYLE_PLAIN, "No sample fell in a known loop");
	else if (!view->uarch)
		terminal_paragraph(page->terminal, STYLE_PLAIN,
				   "%s of the time is in loops, %s in innermost loops",
				   format_share(view_share(view, view->in_loops)).text,
				   format_share(view_share(view, view->in_innermost_loops)).text);
	else
		terminal_paragraph(page->terminal, STYLE_PLAIN,
				   "%s of the time is in loops, %s in innermost loops; %.0f%% of "
				   "that is vectorized",
				   format_share(view_share(view, view->in_loops)).text,
				   format_share(view_share(view, view->in_innermost_loops)).text,
				   100 * view_vectorized_share(view));
}
