#include "cli/text/code/code_page.h"
#include "cli/text/sections/loop_model.h"

void code_section_verdict(const Page *page, const Subject *subject)
{
	if (!subject->loop || subject->body->path_count == 0)
		return;
	const Prediction *prediction = subject->body->paths[0].analysis->prediction;

	terminal_separate(page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_ACCENT,
		"With its data in L1, an iteration%s takes %.1f cycles by the model. Its "
		"greatest bound is the %s, at %.1f.",
		subject->body->path_count > 1 ? " of path 1" : "", prediction->cycles,
		bound_kind_name(prediction->bounds.greatest), prediction->bounds.overall);
}
