#include "base/text.h"
#include "cli/text/page.h"
#include "cli/view/source/line_callers.h"

#define USUAL_ROWS 5
#define MOST_CALLERS 50
/* Past this, the few lines that are known would mislead. */
#define MOST_SHARE_WITHOUT_LINES 0.8

static const Column columns[] = {
	{ "Self", .right_aligned = true },
	{ "Line", .shorten = text_cut_start },
	{ "Inlined at", .shorten = text_cut_start },
};

static void add_caller(Table *table, const View *view, const LineView *line)
{
	LineView caller = line ? line_find_chief_caller(view, line) : (LineView){ 0 };
	g_autofree char *place = format_line(caller.file, caller.line);

	if (line && caller.file && caller.self.weight < line->self.weight)
		table_add(table, "%s (%s), and elsewhere", place,
			  format_share(view_share(view, caller.self)).text);
	else
		table_add(table, "%s", place);
}

void section_lines(const Page *page)
{
	const GPtrArray *lines = page->view->lines;
	const LineView *hottest = g_ptr_array_index(lines, 0);
	guint count = page_row_count(page, lines, offsetof(LineView, self), USUAL_ROWS);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	if (!hottest->file && view_share(page->view, hottest->self) > MOST_SHARE_WITHOUT_LINES)
		return;
	for (guint i = 0; i < count; i++) {
		const LineView *line = g_ptr_array_index(lines, i);
		g_autofree char *place = format_line(line->file, line->line);

		format_add_share(table, view_share(page->view, line->self));
		if (!line->file)
			table_add_styled(table, STYLE_FAINT, "(code without debug info)");
		else
			table_add(table, "%s%s", place, line->line ? "" : " (no line)");
		/* Each is a search of the whole profile. */
		add_caller(table, page->view, i < MOST_CALLERS ? line : NULL);
	}
	page_print_table(page, table);
	section_skid(page);
}
