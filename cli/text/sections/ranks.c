#include "cli/view/job/ranks.h"

#include "base/text.h"
#include "cli/text/page.h"
#include "cli/view/name.h"
#include "cli/view/stacks/outline.h"

#define USUAL_ROWS 8
#define LEAST_PROCESS_SHARE 0.005

void section_processes(const Page *page)
{
	static const Column columns[] = {
		{ "Share", .right_aligned = true },   { "CPU time", .right_aligned = true },
		{ "Process", .right_aligned = true }, { "Threads", .right_aligned = true },
		{ "Name", .shorten = text_cut_end },  { "Host", .shorten = text_cut_end },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autoptr(GArray) groups = groups_by_process(page->view);
	guint count = view_options_limit(page->options, USUAL_ROWS, groups->len);

	while (!page->options->top && count > 1 &&
	       view_share(page->view, g_array_index(groups, GroupView, count - 1).self) <
		       LEAST_PROCESS_SHARE)
		count--;
	if (count < 2)
		return;
	for (guint i = 0; i < count; i++) {
		const GroupView *group = &g_array_index(groups, GroupView, i);

		format_add_share(table, view_share(page->view, group->self));
		table_add(table, "%s", format_seconds(view_seconds(page->view, group->self)).text);
		table_add(table, "%u", group->first->pid);
		table_add(table, "%u", group->thread_count);
		table_add(table, "%s", group->first->name);
		table_add(table, "%s", group->first->host ?: "");
	}
	page_print_table(page, table);
	terminal_paragraph(page->terminal, STYLE_FAINT, " %s processes in all; --pid shows one",
			   format_count(groups->len).text);
}

static void print_slowest(const Page *page, const GArray *ranks)
{
	const View *view = page->view;
	const GroupView *slowest = &g_array_index(ranks, GroupView, 0);
	Tally all = { 0 };
	Tally in_mpi = { 0 };

	for (guint i = 0; i < ranks->len; i++) {
		tally_add(&all, g_array_index(ranks, GroupView, i).self);
		tally_add(&in_mpi, g_array_index(ranks, GroupView, i).in_mpi);
	}
	terminal_separate(page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_PLAIN,
		"%s ranks spend %s of their time in MPI. The slowest is rank %u on %s, with %s of "
		"work "
		"outside MPI against a mean of %s; --rank shows one.",
		format_count(ranks->len).text,
		format_share((double)in_mpi.weight / (double)MAX(all.weight, 1)).text,
		slowest->first->rank_number - 1, slowest->first->host ?: view->session->host,
		format_seconds(view_seconds(view, slowest->self) -
			       view_seconds(view, slowest->in_mpi))
			.text,
		format_seconds((view_seconds(view, all) - view_seconds(view, in_mpi)) / ranks->len)
			.text);
}

void section_ranks(const Page *page)
{
	static const Column columns[] = {
		{ "Loop", .right_aligned = true },	   { "Least", .right_aligned = true },
		{ "Mean", .right_aligned = true },	   { "Most", .right_aligned = true },
		{ "Slowest rank", .right_aligned = true }, { "Source", .shorten = text_cut_start },
		{ "Function", .shorten = name_shorten },
	};
	g_autoptr(GArray) ranks = groups_by_rank(page->view);

	if (ranks->len < 2)
		return;

	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autoptr(GHashTable) spreads = ranks_spread_loops(page->view);
	g_autoptr(GPtrArray) loops = outline_list_work_loops(page->view);
	guint count = page_row_count(page, loops, offsetof(LoopView, self), USUAL_ROWS);

	for (guint i = 0; i < count; i++) {
		const LoopView *loop = loops->pdata[i];
		const RankSpread *spread = g_hash_table_lookup(spreads, loop);
		g_autofree char *place = format_loop_place(loop);

		if (!spread)
			continue;
		table_add(table, "%u", loop->id);
		table_add(table, "%s", format_seconds(spread->least_seconds).text);
		table_add(table, "%s", format_seconds(spread->mean_seconds).text);
		table_add(table, "%s", format_seconds(spread->most_seconds).text);
		table_add(table, "%u", spread->slowest_rank);
		table_add(table, "%s", place);
		table_add(table, "%s", loop_view_function_name(loop));
	}
	print_slowest(page, ranks);
	table_print(table, page->terminal);
}
