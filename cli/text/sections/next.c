#include "cli/text/page.h"
#include "cli/view/stacks/outline.h"

/* A loop with less of the time is not the first thing to look at. */
#define LEAST_LOOP_SHARE 0.05
#define LEAD "Next: "

static char *suggest_loop(const View *view)
{
	g_autoptr(GPtrArray) loops = outline_list_work_loops(view);
	const LoopView *hottest = loops->len ? loops->pdata[0] : NULL;

	return view->uarch && hottest && view_share(view, hottest->self) >= LEAST_LOOP_SHARE
		       ? g_strdup_printf("loop %u", hottest->id)
		       : NULL;
}

void section_next(const Page *page)
{
	g_autofree char *loop = suggest_loop(page->view);
	const char *names[] = { loop, "annotate", page->view->stacks.taken ? "stacks" : "blocks" };
	g_autoptr(GPtrArray) commands = g_ptr_array_new_null_terminated(0, g_free, TRUE);

	for (guint i = loop ? 0 : 1; i < G_N_ELEMENTS(names); i++)
		g_ptr_array_add(commands, view_options_command(page->options, names[i]));
	g_autofree char *line = g_strjoinv(", ", (char **)commands->pdata);

	terminal_separate(page->terminal);
	if (strlen(LEAD) + strlen(line) <= terminal_width(page->terminal)) {
		terminal_paragraph(page->terminal, STYLE_PLAIN, LEAD "%s", line);
		return;
	}
	/* A command that is broken over two lines cannot be pasted. */
	for (guint i = 0; i < commands->len; i++)
		terminal_paragraph(page->terminal, STYLE_PLAIN, "%-*s%s", (int)strlen(LEAD),
				   i ? "" : LEAD, (const char *)commands->pdata[i]);
}
