/* The views of --timeline, in llvm-mca's order and with its letters. */
#include "base/text.h"
#include "cli/text/code/code_page.h"

/* Of the width, what a band of cycles or ports leaves for the index and the instruction. */
#define RESERVED_WIDTH 42
#define LEAST_BAND_CYCLES 10
#define PORT_WIDTH 7
/* A slow instruction is drawn in many bands. */
#define MAX_DRAWN_LINES (3 * TIMELINE_MAX_ROWS)

static const Column instruction_column = { "Instruction", .shorten = text_cut_end };

static guint band_width(const Page *page)
{
	return MAX(terminal_width(page->terminal), RESERVED_WIDTH + LEAST_BAND_CYCLES) -
	       RESERVED_WIDTH;
}

static void add_instruction(Table *table, const TimelineView *timeline, guint index)
{
	code_add_instruction(table, timeline->body->function,
			     timeline->path->code.instructions[index].address);
}

static void print_summary(const Page *page, const TimelineView *timeline)
{
	static const Column columns[] = { { .title = NULL }, { .right_aligned = true } };
	const Trace *trace = timeline->trace;
	const BodyView *body = timeline->body;
	guint instructions = trace->iterations * trace->instruction_count;
	const struct {
		const char *name;
		double value;
		int decimals;
	} rows[] = {
		{ "Iterations", trace->iterations, 0 },
		{ "Instructions", instructions, 0 },
		{ "Total Cycles", trace->cycles, 0 },
		{ "Total uOps", timeline->uops, 0 },
		{ "Dispatch Width", uarch_issue_width(page->view->uarch), 0 },
		{ "uOps Per Cycle", (double)timeline->uops / trace->cycles, 2 },
		{ "IPC", (double)instructions / trace->cycles, 2 },
		{ "Block RThroughput", timeline->block_throughput, 1 },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	if (body->loop)
		code_print_heading(page, "The pipeline: loop %u%s, from empty", body->loop->id,
				   body->total_paths > 1 ? ", path 1" : "");
	else
		code_print_heading(page, "The pipeline, from empty");
	for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
		table_add(table, "%s:", rows[i].name);
		table_add(table, "%.*f", rows[i].decimals, rows[i].value);
	}
	table_print(table, page->terminal);
}

static void print_info(const Page *page, const TimelineView *timeline)
{
	const Column columns[] = {
		{ "uOps", .right_aligned = true },
		{ "Latency", .right_aligned = true },
		{ "RThroughput", .right_aligned = true },
		{ .title = "Load" },
		{ .title = "Store" },
		{ .title = "Data" },
		instruction_column,
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < timeline->trace->instruction_count; i++) {
		const InstructionCost *cost = &timeline->path->prediction->costs[i];

		table_add(table, "%u", cost->uops);
		table_add(table, "%u", cost->latency);
		table_add(table, "%.2f", cost->reciprocal_throughput);
		table_add(table, "%s", cost->loads ? "*" : "");
		table_add(table, "%s", cost->stores ? "*" : "");
		table_add(table, "%s", code_origin_mark(cost->origin));
		add_instruction(table, timeline, i);
	}
	code_print_heading(page, "Instruction info");
	table_print(table, page->terminal);
}

/* Leaves out the instructions that use none of the ports, unless these are all that are used. */
static void print_pressure_band(const Page *page, const TimelineView *timeline, const guint *ports,
				guint count, bool is_only_band)
{
	Column columns[UARCH_MAX_PORTS + 1];

	for (guint i = 0; i < count; i++)
		columns[i] = (Column){ uarch_port_name(page->view->uarch, ports[i]),
				       .right_aligned = true };
	columns[count] = instruction_column;
	g_autoptr(Table) table = table_create(columns, count + 1);

	for (guint row = 0; row < timeline->trace->instruction_count; row++) {
		const double *uops = timeline->instruction_port_uops[row];
		bool is_shown = is_only_band;

		for (guint i = 0; i < count; i++)
			is_shown |= uops[ports[i]] > 0;
		for (guint i = 0; is_shown && i < count; i++) {
			if (uops[ports[i]] > 0)
				table_add(table, "%.2f", uops[ports[i]]);
			else
				table_add_styled(table, STYLE_FAINT, "-");
		}
		if (is_shown)
			add_instruction(table, timeline, row);
	}
	table_print(table, page->terminal);
}

static void print_pressure(const Page *page, const TimelineView *timeline)
{
	guint room = (band_width(page) + PORT_WIDTH) / PORT_WIDTH;
	guint ports[UARCH_MAX_PORTS];
	guint count = 0;

	code_print_heading(page, "Resource pressure per iteration");
	code_print_ports(page, "uOps", timeline->port_uops);
	for (guint port = 0; port < uarch_port_count(page->view->uarch); port++)
		if (timeline->port_uops[port] > 0)
			ports[count++] = port;
	code_print_heading(page, "Resource pressure by instruction");
	for (guint first = 0; first < count; first += room) {
		if (first)
			terminal_separate(page->terminal);
		print_pressure_band(page, timeline, ports + first, MIN(room, count - first),
				    count <= room);
	}
}

static char state_at(const TraceEntry *entry, guint cycle)
{
	if (cycle < entry->dispatched || cycle > entry->retired)
		return cycle % 5 == 0 ? '.' : ' ';
	if (cycle == entry->dispatched)
		return 'D';
	if (cycle == entry->retired)
		return 'R';
	if (cycle < entry->issued)
		return '=';
	if (cycle < entry->executed)
		return 'e';
	return cycle == entry->executed ? 'E' : '-';
}

/* Draws the rows, from `first_row` on, that are in flight in some cycles. Returns how many. */
static guint print_band(const Page *page, const TimelineView *timeline, guint first_row,
			guint start, guint cycles)
{
	const Trace *trace = timeline->trace;
	guint rows = timeline->drawn_iterations * trace->instruction_count;
	g_autoptr(GString) ruler = g_string_new(NULL);
	g_autofree char *states = g_malloc0(cycles + 1);
	guint row = first_row;

	for (guint cycle = 0; cycle < cycles; cycle += 10)
		g_string_append_printf(ruler, "%-10u", start + cycle);
	g_strchomp(ruler->str);
	const Column columns[] = { { .title = "Index" },
				   { .title = ruler->str },
				   instruction_column };
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (; row < rows && trace->entries[row].dispatched < start + cycles; row++) {
		for (guint cycle = 0; cycle < cycles; cycle++)
			states[cycle] = state_at(&trace->entries[row], start + cycle);
		table_add(table, "[%u,%u]", row / trace->instruction_count,
			  row % trace->instruction_count);
		table_add(table, "%s", states);
		add_instruction(table, timeline, row % trace->instruction_count);
	}
	page_print_table(page, table);
	return row - first_row;
}

static void print_timeline(const Page *page, const TimelineView *timeline)
{
	const TraceEntry *entries = timeline->trace->entries;
	guint rows = timeline->drawn_iterations * timeline->trace->instruction_count;
	guint end = entries[rows - 1].retired + 1;
	guint band_cycles = (band_width(page) + 2) / 10 * 10;
	guint first_row = 0;
	guint start = 0;

	code_print_heading(page, "Timeline view");
	terminal_paragraph(page->terminal, STYLE_FAINT,
			   "A row is [iteration,index] and a column is a cycle: D dispatched, = "
			   "waiting, e executing, E executed, - waiting to retire, R retired.");
	for (guint lines = 0; start < end && lines < MAX_DRAWN_LINES; start += band_cycles) {
		while (entries[first_row].retired < start)
			first_row++;
		lines +=
			print_band(page, timeline, first_row, start, MIN(band_cycles, end - start));
	}
	if (start < end)
		terminal_paragraph(page->terminal, STYLE_WARM,
				   "Cycles %u to %u are not drawn; ask for fewer --iterations.",
				   start, end - 1);
}

static void add_waits(Table *table, const TimelineView *timeline, const Waits *waits)
{
	table_add(table, "%u", timeline->drawn_iterations);
	table_add(table, "%.1f", waits->queued);
	table_add(table, "%.1f", waits->queued_ready);
	table_add(table, "%.1f", waits->until_retired);
}

static void print_waits(const Page *page, const TimelineView *timeline)
{
	const Column columns[] = {
		{ "Index", .right_aligned = true },	{ "Runs", .right_aligned = true },
		{ "Queued", .right_aligned = true },	{ "Ready", .right_aligned = true },
		{ "To retire", .right_aligned = true }, instruction_column,
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < timeline->trace->instruction_count; i++) {
		table_add(table, "%u", i);
		add_waits(table, timeline, &timeline->waits[i]);
		add_instruction(table, timeline, i);
	}
	table_add(table, "%s", "");
	add_waits(table, timeline, &timeline->mean_waits);
	table_add(table, "<total>");
	code_print_heading(page, "Average wait times, in the cycles drawn");
	table_print(table, page->terminal);
	terminal_paragraph(
		page->terminal, STYLE_FAINT,
		" Ready is the part of Queued with all inputs at hand: a wait for a port. "
		"The rest is a wait for data.");
}

void code_section_timeline(const Page *page, const Subject *subject)
{
	if (!subject->timeline)
		return;
	print_summary(page, subject->timeline);
	print_info(page, subject->timeline);
	print_pressure(page, subject->timeline);
	print_timeline(page, subject->timeline);
	print_waits(page, subject->timeline);
}
