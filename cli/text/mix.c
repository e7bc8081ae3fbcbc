#include "cli/text/mix.h"

#include <inttypes.h>

#include "base/compare.h"
#include "base/text.h"
#include "cli/text/page.h"
#include "cli/view/name.h"

#define USUAL_FUNCTIONS 10
#define USUAL_BLOCKS 3
#define USUAL_OPCODES 25
/* Of the time. Counted code with less says little of the job, and comes last. */
#define LEAST_LEADING_SHARE 0.1
#define USUAL_OPCODES_BY_TIME 10

static double part_of(guint64 count, const Mix *whole)
{
	return (double)count / (double)MAX(mix_total(whole), 1);
}

static void print_coverage(const Page *page, const MixView *mix)
{
	const View *view = page->view;
	Figure total = format_count(mix_total(mix->all.mix));

	terminal_separate(page->terminal);
	if (!measure_is_known(mix->instructions))
		terminal_paragraph(
			page->terminal, STYLE_WARM,
			"No code has a count. Sample for longer, or rerun the job with `perfd "
			"record --exact`.");
	else if (!view_is_timed(view))
		terminal_paragraph(page->terminal, STYLE_HEADING,
				   "%s instructions, counted exactly", total.text);
	else
		terminal_paragraph(
			page->terminal, STYLE_HEADING,
			"%s instructions ±%.1f%% (measured, mostly by %s), in code that has "
			"%s of the time",
			total.text, 100 * mix->instructions.error,
			measure_source_name(mix->instructions.source),
			format_share(view_share(view, mix->covered)).text);
}

static void print_images(const Page *page, const MixTables *all)
{
	static const Column columns[] = {
		{ "Instructions", .right_aligned = true },
		{ "Share", .right_aligned = true },
		{ "Image", .shorten = text_cut_start },
	};
	const View *view = page->view;
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autofree guint64 *counts = g_new0(guint64, view->profile->modules->len);

	for (guint i = 0; i < all->functions->len; i++) {
		const FunctionMix *own = &g_array_index(all->functions, FunctionMix, i);

		counts[own->function->module - view->all_modules] += mix_total(own->mix);
	}
	for (guint i = 0; i < view->modules->len; i++) {
		const ModuleView *module = view->modules->pdata[i];
		guint64 count = counts[module - view->all_modules];

		if (count == 0)
			continue;
		table_add(table, "%s", format_count(count).text);
		format_add_share(table, part_of(count, all->mix));
		table_add(table, "%s", module->row->path);
	}
	page_print_table(page, table);
}

static void print_functions(const Page *page, const MixTables *all)
{
	static const Column columns[] = {
		{ "Instructions", .right_aligned = true },
		{ "Share", .right_aligned = true },
		{ "Sum", .right_aligned = true },
		{ "Calls", .right_aligned = true },
		{ "Function", .shorten = name_shorten },
		{ "Image", .shorten = text_cut_end, .optional = true },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	guint count = view_options_limit(page->options, USUAL_FUNCTIONS, all->functions->len);
	guint64 so_far = 0;

	for (guint i = 0; i < count; i++) {
		const FunctionMix *own = &g_array_index(all->functions, FunctionMix, i);
		Measure calls = own->function->calls;

		so_far += mix_total(own->mix);
		table_add(table, "%s", format_count(mix_total(own->mix)).text);
		format_add_share(table, part_of(mix_total(own->mix), all->mix));
		table_add(table, "%s", format_share(part_of(so_far, all->mix)).text);
		table_add(table, "%s",
			  measure_is_known(calls) ? format_count((guint64)(calls.value + 0.5)).text
						  : "?");
		table_add(table, "%s", own->function->name);
		table_add(table, "%s", own->function->module->name);
	}
	page_print_table(page, table);
}

static void print_blocks(const Page *page, const MixTables *all)
{
	guint count = view_options_limit(page->options, USUAL_BLOCKS, all->blocks->len);
	guint64 so_far = 0;

	for (guint i = 0; i < count; i++) {
		const CountedBlock *counted = &g_array_index(all->blocks, CountedBlock, i);
		guint64 instructions = counted_block_instructions(counted);
		g_autofree char *place = format_block_place(counted->function, counted->block);

		so_far += instructions;
		terminal_separate(page->terminal);
		terminal_paragraph(page->terminal, STYLE_HEADING, "Block 0x%" PRIx64 " in %s %s",
				   counted->block->address.value, counted->function->name, place);
		terminal_paragraph(
			page->terminal, STYLE_PLAIN,
			"%s executions of %u instructions (%u bytes): %s, %s with those above",
			format_count(counted->executions).text, counted->block->instruction_count,
			counted->block->size_bytes,
			format_share(part_of(instructions, all->mix)).text,
			format_share(part_of(so_far, all->mix)).text);
		page_print_block_code(page, counted->function, counted->block);
	}
}

static int commonest_first(const void *left, const void *right)
{
	guint64 a = ((const MixEntry *)left)->count;
	guint64 b = ((const MixEntry *)right)->count;

	return COMPARE(b, a);
}

static GArray *list_entries(const Mix *mix, bool opcodes)
{
	g_autoptr(GArray) all = mix_list(mix);
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(MixEntry));

	for (guint i = 0; i < all->len; i++)
		if (g_array_index(all, MixEntry, i).is_opcode == opcodes)
			g_array_append_val(entries, g_array_index(all, MixEntry, i));
	if (opcodes)
		g_array_sort(entries, commonest_first);
	return entries;
}

static void print_counts(const Page *page, const Mix *mix, bool opcodes)
{
	const Column columns[] = {
		{ "Count", .right_aligned = true },
		{ "Share", .right_aligned = true },
		{ .title = opcodes ? "Opcode" : "Counter" },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autoptr(GArray) entries = list_entries(mix, opcodes);
	guint count = opcodes ? view_options_limit(page->options, USUAL_OPCODES, entries->len)
			      : entries->len;

	for (guint i = 0; i < count; i++) {
		const MixEntry *entry = &g_array_index(entries, MixEntry, i);

		table_add(table, "%s", format_count(entry->count).text);
		table_add(table, "%s", format_share(part_of(entry->count, mix)).text);
		table_add(table, "%s%s", opcodes ? "" : "*", entry->name);
	}
	page_print_table(page, table);
	if (count < entries->len)
		terminal_paragraph(page->terminal, STYLE_FAINT, " … and %u more; --top shows them",
				   entries->len - count);
}

static void print_by_time(const Page *page, const Mix *mix)
{
	static const Column columns[] = { { "Time", .right_aligned = true },
					  { .title = "Opcode" } };
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autoptr(GArray) entries = list_entries(mix, true);
	guint count = view_options_limit(page->options, USUAL_OPCODES_BY_TIME, entries->len);

	if (count == 0)
		return;
	terminal_separate(page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_HEADING,
		"Code with no count has %s of the time. This is its mix by time, not by "
		"count: each block's time, spread evenly over its instructions.",
		format_share(view_share(page->view, (Tally){ .weight = mix_total(mix) })).text);
	for (guint i = 0; i < count; i++) {
		const MixEntry *entry = &g_array_index(entries, MixEntry, i);

		format_add_share(table, view_share(page->view, (Tally){ .weight = entry->count }));
		table_add(table, "%s", entry->name);
	}
	table_print(table, page->terminal);
}

void mix_print(const View *view, const ViewOptions *options, const MixView *mix)
{
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { view, options, terminal };

	section_header(&page);
	if (view->total.samples == 0)
		return;
	bool counts_little = view_is_timed(view) && measure_is_known(mix->instructions) &&
			     view_share(view, mix->covered) < LEAST_LEADING_SHARE;

	if (counts_little)
		print_by_time(&page, mix->by_time);
	print_coverage(&page, mix);
	print_images(&page, &mix->all);
	print_functions(&page, &mix->all);
	print_blocks(&page, &mix->all);
	print_counts(&page, mix->all.mix, true);
	print_counts(&page, mix->all.mix, false);
	if (!counts_little)
		print_by_time(&page, mix->by_time);
}
