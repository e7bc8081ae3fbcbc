#include <inttypes.h>

#include "base/text.h"
#include "cli/text/counts.h"
#include "cli/text/page.h"
#include "cli/view/name.h"

#define USUAL_ROWS 20

static const Column columns[] = {
	{ "Self", .right_aligned = true },
	{ "Sum", .right_aligned = true },
	{ "Address", .right_aligned = true },
	{ "Instr", .right_aligned = true },
	{ "Executions", .right_aligned = true },
	{ "IPC", .right_aligned = true },
	{ "Loop", .right_aligned = true },
	{ "Function", .shorten = name_shorten },
	{ "Source", .shorten = text_cut_start },
	{ "Bytes", .right_aligned = true, .optional = true },
	{ "Module", .shorten = text_cut_end, .optional = true },
};

static void add_row(Table *table, const View *view, const BlockView *block, Tally sum)
{
	g_autofree char *place = format_block_place(block->function, block->block);

	format_add_share(table, view_share(view, block->self));
	table_add(table, "%s", format_share(view_share(view, sum)).text);
	table_add(table, "0x%" PRIx64, block->block->address.value);
	table_add(table, "%u", block->block->instruction_count);
	table_add(table, "%s",
		  measure_is_known(block->executions) ? format_measure(block->executions).text
						      : "");
	counts_add_ipc(table, view, block->instructions, block->self);
	if (block->loop)
		table_add(table, "%u", block->loop->id);
	else
		table_add(table, "-");
	table_add(table, "%s", block->function->name);
	table_add(table, "%s", place);
	table_add(table, "%u", block->block->size_bytes);
	table_add(table, "%s", block->function->module->name);
}

void section_blocks(const Page *page)
{
	const View *view = page->view;
	guint count = page_row_count(page, view->blocks, offsetof(BlockView, self), USUAL_ROWS);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	Tally sum = { 0 };

	for (guint i = 0; i < view->blocks->len; i++) {
		const BlockView *block = g_ptr_array_index(view->blocks, i);

		tally_add(&sum, block->self);
		if (i < count)
			add_row(table, view, block, sum);
	}
	page_print_table(page, table);
	page_print_rest(page, view->blocks, offsetof(BlockView, self), count, "block");

	Tally outside = { view->total.samples - sum.samples, view->total.weight - sum.weight };
	if (outside.samples)
		terminal_paragraph(
			page->terminal, STYLE_FAINT,
			" %s of the %s is in code that was not decoded, such as the kernel",
			format_share(view_share(view, outside)).text, format_weight_noun(view));
}

void section_block_code(const Page *page)
{
	const View *view = page->view;
	guint count = page_row_count(page, view->blocks, offsetof(BlockView, self), USUAL_ROWS);

	for (guint i = 0; i < count; i++) {
		const BlockView *block = g_ptr_array_index(view->blocks, i);

		terminal_separate(page->terminal);
		terminal_paragraph(page->terminal, STYLE_HEADING, "%s in block 0x%" PRIx64 " of %s",
				   format_share(view_share(view, block->self)).text,
				   block->block->address.value, block->function->name);
		page_print_block_code(page, block->function, block->block);
	}
}
