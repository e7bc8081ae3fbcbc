#include "base/text.h"
#include "cli/text/page.h"

#define USUAL_ROWS 8

static const Column columns[] = {
	{ "Share", .right_aligned = true },  { "CPU time", .right_aligned = true },
	{ "Thread", .right_aligned = true }, { "Process", .right_aligned = true },
	{ "Name", .shorten = text_cut_end },
};

/* Otherwise they would only repeat the processes. */
static bool some_share_a_process(const GPtrArray *threads, guint count)
{
	for (guint i = 0; i < count; i++)
		for (guint j = 0; j < i; j++)
			if (((const ThreadView *)threads->pdata[i])->row->pid ==
			    ((const ThreadView *)threads->pdata[j])->row->pid)
				return true;
	return false;
}

void section_threads(const Page *page)
{
	const GPtrArray *threads = page->view->threads;
	guint count = page_row_count(page, threads, offsetof(ThreadView, self), USUAL_ROWS);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	if (count < 2 || (!page->options->top && !some_share_a_process(threads, count)))
		return;
	for (guint i = 0; i < count; i++) {
		const ThreadView *thread = g_ptr_array_index(threads, i);

		table_add(table, "%s", format_share(view_share(page->view, thread->self)).text);
		table_add(table, "%s", format_seconds(view_seconds(page->view, thread->self)).text);
		if (thread->row->tid) {
			table_add(table, "%u", thread->row->tid);
			table_add(table, "%u", thread->row->pid);
		} else {
			table_add(table, "others");
			table_add(table, "-");
		}
		table_add(table, "%s", thread->row->name);
	}
	page_print_table(page, table);
	page_print_rest(page, threads, offsetof(ThreadView, self), count, "thread");
}
