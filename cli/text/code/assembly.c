/* The subject's instructions by address, each tagged with its innermost loop. */
#include "cli/view/source/assembly.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/text/code/code_page.h"

static const Column columns[] = {
	{ "Loop", .right_aligned = true },
	{ "Self", .right_aligned = true },
	{ .title = "Address" },
	{ "Instruction", .shorten = text_cut_end },
	{ "Line", .optional = true, .shorten = text_cut_start },
};

/* The hottest blocks that fit. */
static void choose_hot_blocks(const View *view, const Subject *subject, bool *chosen)
{
	guint rows = 0;

	for (guint i = 0; i < view->blocks->len && rows < CODE_MAX_ROWS / 2; i++) {
		const BlockView *block = g_ptr_array_index(view->blocks, i);

		if (block->function != subject->function ||
		    !subject_has_block(subject, block->block))
			continue;
		chosen[block->block - function_block(subject->function->code, 0)] = true;
		rows += block->block->instruction_count;
	}
}

static void add_row(Table *table, const Page *page, const Subject *subject, const AssemblyRow *row)
{
	const LoopView *loop =
		row->block ? function_view_loop_of(subject->function, row->block) : NULL;

	if (loop)
		table_add(table, "%u", loop->id);
	else
		table_add(table, "%s", "");
	code_add_time(table, page->view, row->self);
	table_add(table, "0x%" PRIx64, row->address.value);
	code_add_instruction(table, subject->function, row->address);
	code_add_line(table, subject->function, row->address, code_subject_file(subject));
}

static void add_gap(Table *table)
{
	for (guint i = 0; i < G_N_ELEMENTS(columns); i++)
		table_add_styled(table, STYLE_FAINT, "%s", i == 2 ? "…" : "");
}

/* Then the path's own table shows every instruction. */
static bool is_one_path(const Subject *subject)
{
	const BodyView *body = subject->body;

	return body->path_count == 1 && body->total_paths < 2 &&
	       body->paths[0].route->inner_loop_count == 0;
}

void code_section_assembly(const Page *page, const Subject *subject)
{
	const Function *code = subject->function->code;

	if (is_one_path(subject))
		return;
	g_autoptr(GArray) rows = assembly_create(subject->function);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autofree bool *chosen = g_new0(bool, code->blocks->len + 1);
	const AssemblyRow *previous = NULL;
	guint total = 0;
	guint shown = 0;

	for (guint i = 0; i < rows->len; i++)
		total += subject_has_block(subject, g_array_index(rows, AssemblyRow, i).block);
	bool is_whole = subject->options->full || total <= CODE_MAX_ROWS;

	choose_hot_blocks(page->view, subject, chosen);
	for (guint i = 0; i < rows->len && (is_whole || shown < CODE_MAX_ROWS); i++) {
		const AssemblyRow *row = &g_array_index(rows, AssemblyRow, i);

		if (!subject_has_block(subject, row->block) ||
		    !(is_whole || !row->block || chosen[row->block - function_block(code, 0)]))
			continue;
		if (previous && previous + 1 != row)
			add_gap(table);
		add_row(table, page, subject, row);
		previous = row;
		shown++;
	}
	if (total)
		code_print_heading(page, "Assembly");
	table_print(table, page->terminal);
	if (shown < total)
		terminal_paragraph(page->terminal, STYLE_FAINT, " --full shows all %s instructions",
				   format_count(total).text);
}
