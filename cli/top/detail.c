#include "cli/top/detail.h"

#include "cli/text/code/code_page.h"

GStrv detail_render(const Live *live, const LoopView *loop, Sources *sources, guint width)
{
	Page page = { live->view, live->options, terminal_create_recorder(width) };
	SubjectOptions options = { .sources = sources };
	g_autoptr(GError) error = NULL;
	g_autoptr(Subject) subject =
		subject_check_machine(live->view, &error)
			? subject_create(live->view, loop->function, loop, &options, &error)
			: NULL;

	if (subject)
		code_page_print_source_first(&page, subject);
	else
		terminal_paragraph(page.terminal, STYLE_WARM, "%s", error->message);
	return terminal_take_lines(page.terminal);
}
