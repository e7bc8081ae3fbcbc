/* The lines and loops that cause the time in libraries, and those that wait. */
#include "base/text.h"
#include "cli/text/page.h"
#include "cli/view/name.h"
#include "cli/view/stacks/library.h"

#define USUAL_ROWS 6
/* Interrupts alone take about 1% of a job's time. */
#define LEAST_SHARE 0.025

static const Column call_columns[] = {
	{ "Time", .right_aligned = true },	    { "Library call", .shorten = name_shorten },
	{ "Called at", .shorten = text_cut_start }, { "Function", .shorten = name_shorten },
	{ "In loop", .shorten = text_cut_end },
};

static const Column wait_columns[] = {
	{ "Time", .right_aligned = true },	    { "Waiting in", .shorten = text_cut_end },
	{ "Called at", .shorten = text_cut_start }, { "Function", .shorten = name_shorten },
	{ "Within", .shorten = text_cut_end },
};

static guint count_rows(const Page *page, const GPtrArray *calls)
{
	guint count = page_row_count(page, calls, offsetof(LibraryCall, time), USUAL_ROWS);
	Tally shown = { 0 };

	for (guint i = 0; i < count; i++)
		tally_add(&shown, ((const LibraryCall *)calls->pdata[i])->time);
	return page->options->top || view_share(page->view, shown) >= LEAST_SHARE ? count : 0;
}

static void add_caller(Table *table, const LibraryCall *call)
{
	g_autofree char *place = format_line(call->file, call->line);

	table_add(table, "%s", place);
	table_add(table, "%s", call->source_function ?: "");
}

static void add_loop(Table *table, const char *lead, const LoopView *loop)
{
	g_autofree char *place = loop ? format_loop_place(loop) : NULL;

	if (loop)
		table_add(table, "%s%u, %s", lead, loop->id, place);
	else
		table_add(table, "%s", "");
}

void section_library_calls(const Page *page)
{
	const GPtrArray *calls = page->view->stacks.library_calls;
	guint count = count_rows(page, calls);
	g_autoptr(Table) table = table_create(call_columns, G_N_ELEMENTS(call_columns));

	if (count == 0)
		return;
	for (guint i = 0; i < count; i++) {
		const LibraryCall *call = calls->pdata[i];

		format_add_share(table, view_share(page->view, call->time));
		table_add(table, "%s", call->callee);
		add_caller(table, call);
		add_loop(table, "", call->loop);
	}
	page_print_table(page, table);
	page_print_rest(page, calls, offsetof(LibraryCall, time), count, "call");
}

static void add_surroundings(Table *table, const LibraryCall *wait)
{
	g_autofree char *place = format_line(wait->region_file, wait->region_line);

	if (wait->in_region)
		table_add(table, "the parallel region%s%s", *place ? " at " : "", place);
	else if (wait->caller)
		add_loop(table, "loop ", wait->loop);
	else
		table_add(table, "%s",
			  wait->category == CATEGORY_OPENMP ? "no region: idle workers" : "");
}

void section_waits(const Page *page)
{
	const GPtrArray *waits = page->view->stacks.waits;
	guint count = count_rows(page, waits);
	g_autoptr(Table) table = table_create(wait_columns, G_N_ELEMENTS(wait_columns));

	if (count == 0)
		return;
	for (guint i = 0; i < count; i++) {
		const LibraryCall *wait = waits->pdata[i];

		format_add_share(table, view_share(page->view, wait->time));
		table_add(table, "%s%s%s", category_title(wait->category), wait->callee ? ": " : "",
			  wait->callee ? wait->callee : "");
		add_caller(table, wait);
		add_surroundings(table, wait);
	}
	page_print_table(page, table);
	page_print_rest(page, waits, offsetof(LibraryCall, time), count, "wait");
}
