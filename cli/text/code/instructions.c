/* A path's instructions, each with its time, uops, ports, latency and throughput. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/text/code/code_page.h"

#define EPSILON 1e-3F

static const Column columns[] = {
	{ "Self", .right_aligned = true },
	{ .title = "Address" },
	{ .title = "" },
	{ "Instruction", .shorten = text_cut_end },
	{ "Uops", .right_aligned = true },
	{ "Lat", .right_aligned = true },
	{ "Thru", .right_aligned = true },
	{ "Ports", .shorten = text_cut_end },
	{ "Line", .optional = true, .shorten = text_cut_start },
	{ "Stride", .optional = true },
};

/* In a narrow terminal, the instruction needs the room more than its address does. */
#define LEAST_WIDTH_FOR_ADDRESSES 100

static gsize letters_of(const char *port_name)
{
	return strcspn(port_name, G_CSET_DIGITS);
}

static bool are_of_one_kind(const char *a, const char *b)
{
	return letters_of(a) == letters_of(b) && strncmp(a, b, letters_of(a)) == 0;
}

/* Takes out of `loads` the ports from `first` on that have its load and, if asked, its letters. */
static guint32 take_ports(const Uarch *uarch, float *loads, guint first, bool of_one_kind)
{
	const char *name = uarch_port_name(uarch, first);
	float load = loads[first];
	guint32 ports = 0;

	for (guint port = first; port < uarch_port_count(uarch); port++) {
		if (fabsf(loads[port] - load) > EPSILON ||
		    (of_one_kind && !are_of_one_kind(name, uarch_port_name(uarch, port))))
			continue;
		ports |= 1U << port;
		loads[port] = 0;
	}
	return ports;
}

/* "P015", "P2,3,11", "ALU0|BR0" */
static void append_ports(GString *text, const Uarch *uarch, guint32 ports)
{
	const char *last = uarch_port_name(uarch, g_bit_nth_msf(ports, -1));
	const char *comma = strlen(last) - letters_of(last) > 1 ? "," : "";
	const char *previous = NULL;

	for (; ports; ports &= ports - 1) {
		const char *name = uarch_port_name(uarch, g_bit_nth_lsf(ports, -1));

		if (previous && are_of_one_kind(previous, name))
			g_string_append_printf(text, "%s%s", comma, name + letters_of(name));
		else
			g_string_append_printf(text, "%s%s", previous ? "|" : "", name);
		previous = name;
	}
}

static void append_port_set(GString *text, const Uarch *uarch, float *loads, guint first)
{
	float load = loads[first];
	guint32 ports = take_ports(uarch, loads, first, true);

	/* Less than a uop means that ports of another kind share it. */
	if (load * (float)__builtin_popcount(ports) < 1 - EPSILON) {
		loads[first] = load;
		ports |= take_ports(uarch, loads, first, false);
	}
	float uops = load * (float)__builtin_popcount(ports);

	g_string_append(text, text->len ? " " : "");
	if (fabsf(uops - 1) > EPSILON)
		g_string_append_printf(text, "%.3g×", uops);
	append_ports(text, uarch, ports);
}

static void add_ports(Table *table, const Uarch *uarch, InstructionCost cost)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint port = 0; port < uarch_port_count(uarch); port++)
		if (cost.port_uops[port] > EPSILON)
			append_port_set(text, uarch, cost.port_uops, port);
	if (text->len)
		table_add(table, "%s", text->str);
	else
		table_add_styled(table, STYLE_FAINT, "%s", cost.uops ? "none" : "fused");
}

const char *code_origin_mark(CostOrigin origin)
{
	switch (origin) {
	case COST_BORROWED:
		return "~";
	case COST_UNSUPPORTED:
		return "!";
	case COST_UNKNOWN:
		return "?";
	default:
		return "";
	}
}

/* What the rows say of each instruction, beside its cost. */
typedef struct {
	bool is_in_chain;
	const char *stride;
} Remark;

static Remark *find_remarks(const PathAnalysis *path)
{
	Remark *remarks = g_new0(Remark, path->code.count + 1);

	for (guint i = 0; i < path->prediction->chain_length; i++)
		remarks[path->prediction->chain[i].instruction].is_in_chain = true;
	for (guint i = 0; path->streams && i < path->streams->access_count; i++) {
		const MemoryAccess *access = &path->streams->accesses[i];

		if (!access->is_implicit)
			remarks[access->instruction].stride =
				stride_class_name(path->strides.classes[access->stream]);
	}
	return remarks;
}

static void add_row(Table *table, const Page *page, const Subject *subject,
		    const Instruction *instruction, const InstructionCost *cost, Remark remark)
{
	code_add_time(table, page->view, function_view_time_of(subject->function, instruction));
	if (terminal_width(page->terminal) >= LEAST_WIDTH_FOR_ADDRESSES)
		table_add(table, "0x%" PRIx64, instruction->address.value);
	else
		table_add(table, "%s", "");
	table_add_styled(table, STYLE_WARM, "%s%s", remark.is_in_chain ? "*" : "",
			 code_origin_mark(cost->origin));
	code_add_instruction(table, subject->function, instruction->address);
	table_add(table, "%u", cost->uops);
	table_add(table, "%u", cost->latency);
	table_add(table, "%.2f", cost->reciprocal_throughput);
	add_ports(table, page->view->uarch, *cost);
	code_add_line(table, subject->function, instruction->address, code_subject_file(subject));
	table_add(table, "%s", remark.stride ? remark.stride : "");
}

static void print_legend(const Page *page, const Prediction *prediction)
{
	Terminal *terminal = page->terminal;
	const char *core = uarch_display_name(page->view->uarch);

	terminal_paragraph(terminal, STYLE_FAINT,
			   " Lat is the latency and Thru the reciprocal throughput, in cycles.%s%s",
			   prediction->chain_length ? " * is in the recurrence." : "",
			   prediction->borrowed_count ? " ~ has a similar form's figures." : "");
	if (prediction->unknown_count)
		terminal_paragraph(terminal, STYLE_WARM,
				   " ? marks %u instruction%s with no data, each counted as one "
				   "simple uop: the cycles may be too low.",
				   prediction->unknown_count,
				   format_plural(prediction->unknown_count));
	if (prediction->unsupported_count)
		terminal_paragraph(terminal, STYLE_WARM,
				   " ! marks %u instruction%s that %s cannot run; choose another "
				   "core with --uarch.",
				   prediction->unsupported_count,
				   format_plural(prediction->unsupported_count), core);
}

void code_print_instructions(const Page *page, const Subject *subject, const PathAnalysis *path)
{
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autofree Remark *remarks = find_remarks(path);
	guint count = path->code.count;
	guint shown = subject->options->full ? count : MIN(count, CODE_MAX_ROWS);

	for (guint i = 0; i < shown; i++)
		add_row(table, page, subject, &path->code.instructions[i],
			&path->prediction->costs[i], remarks[i]);
	page_print_table(page, table);
	if (shown < count)
		terminal_paragraph(page->terminal, STYLE_FAINT,
				   " … and %s more, which --full shows",
				   format_count(count - shown).text);
	print_legend(page, path->prediction);
}
