/* Instructions with their time, in address order, each run of them under its source line. */
#include "cli/view/source/assembly.h"

#include <inttypes.h>

#include "analyze/placement.h"
#include "cli/text/annotate/annotate.h"
#include "cli/text/annotate/sheet.h"

/* A hot loop with up to this many instructions of its own is shown whole. */
#define WHOLE_LOOP_INSTRUCTIONS 200
/* Of a function's time, the share from which a loop is shown for its own sake. */
#define HOT_LOOP_FRACTION 0.05

typedef struct {
	const FunctionView *function;
	Sources *sources;
	Sheet *sheet;
	const Location *outermost; /* The lines that were named last. */
	const Location *innermost;
} Writer;

static bool has_fraction(const FunctionView *function, Tally tally, double fraction)
{
	return tally.samples && (double)tally.weight >= fraction * (double)function->self.weight;
}

static void choose_hot_blocks(const View *view, const FunctionView *function, bool *chosen)
{
	guint count = 0;

	for (guint i = 0; i < view->blocks->len && count < ANNOTATE_MAX_SPOTS; i++) {
		const BlockView *block = g_ptr_array_index(view->blocks, i);

		if (block->function == function &&
		    (count++ == 0 || has_fraction(function, block->self, ANNOTATE_HOT_FRACTION)))
			chosen[block->block - function_block(function->code, 0)] = true;
	}
}

static void choose_hot_calls(const FunctionView *function, bool *chosen)
{
	for (guint i = 0; i < function->call_sites->len; i++) {
		const Charge *call = &g_array_index(function->call_sites, Charge, i);
		gint block = function_find_block(function->code, call->address);

		if (block != NO_INDEX &&
		    (double)call->self.weight >= HOT_LOOP_FRACTION * (double)function->total.weight)
			chosen[block] = true;
	}
}

static void choose_hot_loops(const FunctionView *function, bool *chosen)
{
	const Function *code = function->code;
	g_autofree guint *sizes = g_new0(guint, code->loops->len);

	for (guint i = 0; i < code->blocks->len; i++)
		if (function_block(code, i)->loop != NO_INDEX)
			sizes[function_block(code, i)->loop] +=
				function_block(code, i)->instruction_count;
	for (guint i = 0; i < code->blocks->len; i++) {
		gint loop = function_block(code, i)->loop;

		if (loop != NO_INDEX && sizes[loop] <= WHOLE_LOOP_INSTRUCTIONS &&
		    has_fraction(function, function->loops[loop].self, HOT_LOOP_FRACTION))
			chosen[i] = true;
	}
}

/* A loop's blocks need not be adjacent. Its bracket runs from the first that is shown to the last,
 * and breaks only around shown blocks that are not its own. */
static void add_brackets(Sheet *sheet, const FunctionView *function, const bool *chosen)
{
	const Function *code = function->code;
	struct Run {
		guint64 first;
		guint64 last;
		guint next; /* The number of the shown block that would carry it on; 0 for no run.
			     */
	};
	g_autofree struct Run *runs = g_new0(struct Run, code->loops->len);
	guint number = 0;

	for (guint i = 0; i < code->blocks->len; i++) {
		const Block *block = function_block(code, i);

		if (!chosen[i] || (block->flags & BLOCK_PADDING))
			continue;
		number++;
		for (gint loop = block->loop; loop != NO_INDEX;
		     loop = function_loop(code, loop)->parent) {
			struct Run *run = &runs[loop];

			if (run->next && run->next != number)
				sheet_add_loop(sheet, &function->loops[loop], run->first,
					       run->last);
			if (run->next != number)
				run->first = block->address.value;
			run->last = block->address.value + block->size_bytes - 1;
			run->next = number + 1;
		}
	}
	for (guint loop = 0; loop < code->loops->len; loop++)
		if (runs[loop].next)
			sheet_add_loop(sheet, &function->loops[loop], runs[loop].first,
				       runs[loop].last);
}

static bool is_same_line(const Location *a, const Location *b)
{
	return a && b && a->file == b->file && a->line == b->line;
}

static void add_remark(Writer *writer, ElfVaddr address, const Location *location, const char *lead)
{
	const char *file = function_string(writer->function->code, location->file);

	if (!file)
		return;
	const char *line = source_file_line(sources_find(writer->sources, file), location->line);
	g_autofree char *place = format_line(file, location->line);
	g_autofree char *code = g_strstrip(g_strdup(line ? line : ""));
	g_autofree char *text =
		g_strdup_printf("%s%s  %s", lead, place, location->line ? code : "(no line)");

	sheet_add_row(writer->sheet, &(SheetRow){ .position = address.value,
						  .is_remark = true,
						  .text = text,
						  .style = STYLE_FAINT });
}

/* Names the function's own line and, for inlined code, the innermost one, where they change. */
static void add_remarks(Writer *writer, const AssemblyRow *row)
{
	const Location *outermost = row->location;

	if (!outermost)
		return;
	while (outermost->caller != NO_INDEX)
		outermost = function_location(writer->function->code, outermost->caller);
	bool new_call = !is_same_line(outermost, writer->outermost);
	bool new_line = !is_same_line(row->location, writer->innermost);

	if (new_call || (new_line && outermost == row->location))
		add_remark(writer, row->address, outermost, "");
	if (outermost != row->location && (new_call || new_line))
		add_remark(writer, row->address, row->location, "↳ ");
	writer->outermost = outermost;
	writer->innermost = row->location;
}

static void add_instruction(Writer *writer, const AssemblyRow *row)
{
	g_autofree char *instruction = assembly_row_text(writer->function, row);
	bool unresolved = row->block && (row->block->flags & BLOCK_UNRESOLVED_JUMP) &&
			  strstr(instruction, "jmp");
	bool inferred = placement_is_inferred(writer->function->code, row->address);
	g_autofree char *text = g_strconcat("    ", instruction ? instruction : "(not decoded)",
					    unresolved ? "  (targets unknown)" : "",
					    inferred ? "  (line inferred)" : "", NULL);
	g_autofree char *label = g_strdup_printf("0x%" PRIx64, row->address.value);

	add_remarks(writer, row);
	sheet_add_row(writer->sheet, &(SheetRow){ .position = row->address.value,
						  .label = label,
						  .text = text,
						  .self = row->self,
						  .total = row->total });
}

bool annotate_assembly(const Page *page, const FunctionView *function, Sources *sources, bool whole)
{
	const Function *code = function->code;
	g_autoptr(GArray) rows = assembly_create(function);
	g_autoptr(Sheet) sheet = sheet_create("Address");
	g_autofree bool *chosen = g_new0(bool, code->blocks->len + 1);
	Writer writer = { .function = function, .sources = sources, .sheet = sheet };
	const AssemblyRow *previous = NULL;
	bool complete = true;

	memset(chosen, whole, code->blocks->len);
	choose_hot_blocks(page->view, function, chosen);
	choose_hot_calls(function, chosen);
	choose_hot_loops(function, chosen);
	add_brackets(sheet, function, chosen);
	for (guint i = 0; i < rows->len; i++) {
		const AssemblyRow *row = &g_array_index(rows, AssemblyRow, i);
		bool shown = row->block ? chosen[row->block - function_block(code, 0)]
					: whole || has_fraction(function, row->self,
								ANNOTATE_HOT_FRACTION);

		if (!shown) {
			complete &= row->self.samples == 0;
			continue;
		}
		if (previous && previous + 1 != row && row->block)
			sheet_add_gap(sheet, previous[1].address.value);
		add_instruction(&writer, row);
		previous = row;
	}
	sheet_print(sheet, page);
	return complete;
}
