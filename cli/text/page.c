#include "cli/text/page.h"

#include "analyze/instruction.h"

#define LEAST_SHARE 0.005

void page_print(const View *view, const ViewOptions *options, SectionFunc *const *sections)
{
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { view, options, terminal };

	section_header(&page);
	for (; view->total.samples && *sections; sections++)
		(*sections)(&page);
}

static Tally tally_at(const GPtrArray *list, guint index, gsize offset)
{
	return *(const Tally *)((const char *)g_ptr_array_index(list, index) + offset);
}

guint page_row_count(const Page *page, const GPtrArray *list, gsize offset, guint usual)
{
	guint count = view_options_limit(page->options, usual, list->len);

	while (!page->options->top && count > 1 &&
	       view_share(page->view, tally_at(list, count - 1, offset)) < LEAST_SHARE)
		count--;
	return count;
}

void page_print_table(const Page *page, const Table *table)
{
	terminal_separate(page->terminal);
	table_print(table, page->terminal);
}

void page_print_rest(const Page *page, const GPtrArray *list, gsize offset, guint shown,
		     const char *noun)
{
	Tally rest = { 0 };
	guint count = 0;

	for (guint i = shown; i < list->len; i++) {
		tally_add(&rest, tally_at(list, i, offset));
		count += tally_at(list, i, offset).samples > 0;
	}
	if (rest.samples)
		terminal_paragraph(page->terminal, STYLE_FAINT, " … and %s in %s more %s%s",
				   format_share(view_share(page->view, rest)).text,
				   format_count(count).text, noun, format_plural(count));
}

void page_print_block_code(const Page *page, const FunctionView *function, const Block *block)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function->code, block, instructions);
	for (guint i = 0; i < instructions->len; i++) {
		const Instruction *instruction = &g_array_index(instructions, Instruction, i);
		g_autofree char *text = instruction_format(instruction);
		g_autofree char *line = g_strdup_printf("  0x%" G_GINT64_MODIFIER "x  %s",
							instruction->address.value, text);

		terminal_write(page->terminal, STYLE_PLAIN, line);
		terminal_end_line(page->terminal);
	}
}
