#include "cli/text/code/code_page.h"

#include "analyze/placement.h"
#include "base/text.h"
#include "cli/view/source/assembly.h"

#define LABEL_WIDTH 13
#define MAX_EXACT_COUNT 1e12

static CodeSection *const sections[] = {
	code_section_title, code_section_verdict,  code_section_counts,
	code_section_tree,  code_section_source,   code_section_assembly,
	code_section_paths, code_section_timeline, code_section_assumptions,
};

void code_page_print(const Page *page, const Subject *subject)
{
	for (guint i = 0; i < G_N_ELEMENTS(sections); i++)
		sections[i](page, subject);
}

void code_page_print_source_first(const Page *page, const Subject *subject)
{
	code_section_title(page, subject);
	code_section_source(page, subject);
	for (guint i = 0; i < G_N_ELEMENTS(sections); i++)
		if (sections[i] != code_section_title && sections[i] != code_section_source)
			sections[i](page, subject);
}

void code_print_heading(const Page *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	terminal_separate(page->terminal);
	terminal_paragraph(page->terminal, STYLE_HEADING, "%s", text);
}

void code_print_field(const Page *page, const char *label, const char *format, ...)
{
	Terminal *terminal = page->terminal;
	va_list args;

	va_start(args, format);
	g_autofree char *value = g_strdup_vprintf(format, args);
	va_end(args);
	g_autofree char *printable = text_printable(value);
	g_auto(GStrv) words = g_strsplit(printable, " ", 0);
	guint column = LABEL_WIDTH;

	terminal_pad(terminal, 1);
	terminal_write(terminal, STYLE_FAINT, label);
	terminal_pad(terminal, LABEL_WIDTH - MIN(1 + text_width(label), LABEL_WIDTH));
	for (char **word = words; *word; word++) {
		if (column > LABEL_WIDTH &&
		    column + 1 + text_width(*word) > terminal_width(terminal)) {
			terminal_end_line(terminal);
			terminal_pad(terminal, LABEL_WIDTH);
			column = LABEL_WIDTH;
		}
		terminal_pad(terminal, 1);
		terminal_write(terminal, STYLE_PLAIN, *word);
		column += 1 + text_width(*word);
	}
	terminal_end_line(terminal);
}

void code_add_time(Table *table, const View *view, Tally time)
{
	if (time.weight)
		format_add_share(table, view_share(view, time));
	else
		table_add(table, "%s", "");
}

/* A line of `file` goes without its name. */
void code_add_line(Table *table, const FunctionView *function, ElfVaddr address, const char *file)
{
	const Function *code = function->code;
	const Location *location = placement_find(code, address);
	const char *own_file = location ? function_string(code, location->file) : NULL;

	if (own_file && location->line && g_strcmp0(own_file, file) == 0) {
		table_add(table, "%u", location->line);
		return;
	}
	g_autofree char *place = format_line(own_file && location->line ? own_file : NULL,
					     own_file ? location->line : 0);

	table_add(table, "%s", place);
}

void code_add_instruction(Table *table, const FunctionView *function, ElfVaddr address)
{
	AssemblyRow row = { .address = address,
			    .block = function_block_at(function->code, address) };
	g_autofree char *text = assembly_row_text(function, &row);

	table_add(table, "%s", text ? text : "(not decoded)");
}

const char *code_subject_file(const Subject *subject)
{
	return subject->loop ? subject->loop->file : subject->function->code->file;
}

Figure code_format_path_count(double count)
{
	Figure figure;

	if (count < MAX_EXACT_COUNT)
		return format_count((guint64)count);
	g_snprintf(figure.text, sizeof(figure.text), "about %.1e", count);
	return figure;
}
