/* What the model says of a path: its bounds, its ports' loads and its recurrence. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/text/code/code_page.h"
#include "cli/text/sections/loop_model.h"

#define PORT_COLUMN_WIDTH 8

static void print_bounds(const Page *page, const PathAnalysis *path)
{
	static const Column columns[] = { { .title = "Lower bound" },
					  { "Cycles", .right_aligned = true },
					  { .shorten = text_cut_end } };
	const Prediction *prediction = path->prediction;
	const Bounds *bounds = &prediction->bounds;
	const double cycles[] = { [BOUND_FRONT_END] = bounds->front_end,
				  [BOUND_DISPATCH] = bounds->dispatch,
				  [BOUND_DIVIDE] = bounds->divide,
				  [BOUND_RECURRENCE] = bounds->recurrence };
	g_autofree char *front_end = g_strdup_printf(
		"%.0f uops at %u a cycle, %sand taken branches", bounds->uops,
		uarch_issue_width(page->view->uarch),
		bounds->vector_issue >= bounds->front_end ? "vector ones at fewer, " : "");
	const char *causes[] = { [BOUND_FRONT_END] = front_end,
				 [BOUND_DISPATCH] = "dispatch to the busiest port",
				 [BOUND_DIVIDE] = "divides and square roots",
				 [BOUND_RECURRENCE] =
					 "what each iteration needs from earlier ones" };
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (BoundKind kind = 0; kind < G_N_ELEMENTS(cycles); kind++) {
		Style style = kind == bounds->greatest ? STYLE_HOT : STYLE_PLAIN;

		if (kind == BOUND_RECURRENCE && !path->code.is_loop)
			continue;
		table_add_styled(table, style, "%s", bound_kind_name(kind));
		table_add_styled(table, style, "%.2f", cycles[kind]);
		table_add_styled(table, STYLE_FAINT, "%s", causes[kind]);
	}
	table_add(table, "overall");
	table_add(table, "%.2f", bounds->overall);
	table_add_styled(table, STYLE_FAINT, "the greatest: %s", bound_kind_name(bounds->greatest));
	page_print_table(page, table);
	code_print_field(page, "Simulated", "%.2f cycles; %.2f stalled, %.2f on a full scheduler",
			 prediction->cycles, prediction->stall_cycles,
			 prediction->scheduler_full_cycles);
}

void code_print_ports(const Page *page, const char *label, const double *loads)
{
	const Uarch *uarch = page->view->uarch;
	guint count = uarch_port_count(uarch);
	guint room = MAX(terminal_width(page->terminal) / PORT_COLUMN_WIDTH, 2) - 1;
	guint bands = (count + room - 1) / room;
	guint band_ports = (count + bands - 1) / bands;

	for (guint first = 0; first < count; first += band_ports) {
		guint ports = MIN(band_ports, count - first);
		Column columns[1 + UARCH_MAX_PORTS] = { { .title = "Port" } };

		for (guint i = 0; i < ports; i++)
			columns[1 + i] = (Column){ uarch_port_name(uarch, first + i),
						   .right_aligned = true };
		g_autoptr(Table) table = table_create(columns, 1 + ports);

		table_add(table, "%s", label);
		for (guint i = 0; i < ports; i++)
			table_add(table, "%.2f", loads[first + i]);
		table_print(table, page->terminal);
	}
}

static void print_chain(const Page *page, const Subject *subject, const PathAnalysis *path)
{
	static const Column columns[] = {
		{ "Latency", .right_aligned = true },
		{ "Address", .optional = true },
		{ "Instruction", .shorten = text_cut_end },
		{ "Line", .shorten = text_cut_start },
		{ .shorten = text_cut_end },
	};
	const Prediction *prediction = path->prediction;
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	guint shown = subject->options->full ? prediction->chain_length
					     : MIN(prediction->chain_length, CODE_MAX_ROWS);

	for (guint i = 0; i < shown; i++) {
		const ChainLink *link = &prediction->chain[i];
		ElfVaddr address = path->code.instructions[link->instruction].address;

		table_add(table, "%u", link->latency);
		table_add(table, "0x%" PRIx64, address.value);
		code_add_instruction(table, subject->function, address);
		code_add_line(table, subject->function, address, NULL);
		table_add(table, "%s", link->through_memory ? "through memory" : "");
	}
	terminal_separate(page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_PLAIN,
		" The longest recurrence: %u instruction%s, %.0f cycle%s over %u iteration%s",
		prediction->chain_length, format_plural(prediction->chain_length),
		prediction->bounds.recurrence * prediction->chain_iterations,
		format_plural(lround(prediction->bounds.recurrence * prediction->chain_iterations)),
		prediction->chain_iterations, format_plural(prediction->chain_iterations));
	table_print(table, page->terminal);
}

void code_print_cycles(const Page *page, const Subject *subject, const PathAnalysis *path)
{
	print_bounds(page, path);
	terminal_separate(page->terminal);
	code_print_ports(page, "Cycles", path->prediction->bounds.port_cycles);
	if (path->prediction->chain_length)
		print_chain(page, subject, path);
}
