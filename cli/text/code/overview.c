#include "cli/text/code/overview.h"

#include <inttypes.h>

#include "base/compare.h"
#include "base/text.h"
#include "cli/text/code/code_page.h"
#include "cli/text/sections/loop_model.h"
#include "cli/view/name.h"

#define USUAL_ROWS 20
/* So that one large function does not fill the list. */
#define ROWS_PER_FUNCTION 3

/* An innermost loop, by its first path. */
typedef struct {
	char *function;
	char *place; /* NULL without lines. */
	ElfVaddr address;
	guint depth;
	guint instructions;
	guint flop;
	double vectorization;
	double cycles;
	BoundKind bound;
} Row;

typedef struct {
	guint64 functions;
	guint64 instructions;
	guint64 loops;
	guint64 innermost;
	guint64 vectorized;
	guint64 scalar_float;
	guint64 with_calls;
	guint64 with_branches;
	guint64 unsupported;
	guint64 without_data;
	guint64 by_bound[BOUND_RECURRENCE + 1];
} Totals;

typedef struct {
	Totals totals;
	GArray *rows;
	guint most_rows;
} Overview;

static void row_deinit(gpointer data)
{
	g_free(((Row *)data)->function);
	g_free(((Row *)data)->place);
}

static void add_innermost(Overview *overview, const View *view, const BodyView *body)
{
	const LoopView *loop = body->loop;
	const PathAnalysis *path = body->paths[0].analysis;
	Totals *totals = &overview->totals;
	bool is_vectorized = body->vectorization >= 0.5;

	totals->innermost++;
	totals->vectorized += is_vectorized;
	totals->scalar_float += !is_vectorized && path->metrics.flop;
	totals->with_calls += path->metrics.calls > 0;
	totals->with_branches += body->total_paths > 1;
	totals->unsupported += path->prediction->unsupported_count > 0;
	totals->without_data += path->prediction->unknown_count > 0;
	totals->by_bound[path->prediction->bounds.greatest]++;
	if (view_loop_version(view, loop)->main != loop || path->prediction->unsupported_count)
		return;
	Row row = { .function = g_strdup(loop->function->name),
		    .place = loop->line ? format_loop_place(loop) : NULL,
		    .address = loop->address,
		    .depth = loop->depth + 1,
		    .instructions = path->metrics.instructions,
		    .flop = path->metrics.flop,
		    .vectorization = body->vectorization,
		    .cycles = path->prediction->cycles,
		    .bound = path->prediction->bounds.greatest };

	g_array_append_val(overview->rows, row);
}

static gint compare_rows(gconstpointer a, gconstpointer b)
{
	const Row *left = a;
	const Row *right = b;

	if (left->flop != right->flop)
		return left->flop > right->flop ? -1 : 1;
	if (left->depth != right->depth)
		return left->depth > right->depth ? -1 : 1;
	return COMPARE(right->cycles, left->cycles);
}

static void keep_first_rows(GArray *rows, guint count)
{
	g_array_sort(rows, compare_rows);
	for (guint i = count; i < rows->len; i++)
		row_deinit(&g_array_index(rows, Row, i));
	g_array_set_size(rows, MIN(count, rows->len));
}

static gpointer summarize(const View *view)
{
	const FunctionView *function = g_ptr_array_index(view->functions, 0);
	Overview *overview = g_new0(Overview, 1);

	overview->rows = g_array_new(FALSE, FALSE, sizeof(Row));
	overview->totals = (Totals){ .functions = 1,
				     .instructions = function_count_instructions(function->code),
				     .loops = view->loops->len };
	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		if (loop_view_is_innermost(loop) && view_loop_body(view, loop)->path_count)
			add_innermost(overview, view, view_loop_body(view, loop));
	}
	keep_first_rows(overview->rows, ROWS_PER_FUNCTION);
	return overview;
}

static void add_totals(Totals *sum, const Totals *part)
{
	sum->functions += part->functions;
	sum->instructions += part->instructions;
	sum->loops += part->loops;
	sum->innermost += part->innermost;
	sum->vectorized += part->vectorized;
	sum->scalar_float += part->scalar_float;
	sum->with_calls += part->with_calls;
	sum->with_branches += part->with_branches;
	sum->unsupported += part->unsupported;
	sum->without_data += part->without_data;
	for (guint i = 0; i < G_N_ELEMENTS(sum->by_bound); i++)
		sum->by_bound[i] += part->by_bound[i];
}

static bool merge(gpointer result, gpointer context)
{
	g_autofree Overview *part = result;
	Overview *whole = context;

	add_totals(&whole->totals, &part->totals);
	g_array_append_vals(whole->rows, part->rows->data, part->rows->len);
	g_array_unref(part->rows);
	if (whole->rows->len / 2 > whole->most_rows)
		keep_first_rows(whole->rows, whole->most_rows);
	return true;
}

static void print_totals(const Page *page, const Totals *totals)
{
	g_autoptr(GString) bounds = g_string_new(NULL);

	code_print_field(page, "Size", "%s function%s, %s instructions, %s loop%s",
			 format_count(totals->functions).text, format_plural(totals->functions),
			 format_count(totals->instructions).text, format_count(totals->loops).text,
			 format_plural(totals->loops));
	if (totals->innermost == 0)
		return;
	code_print_field(
		page, "Innermost",
		"%s: %s vectorized, %s scalar floating-point, %s with calls, %s with "
		"several paths",
		format_count(totals->innermost).text, format_count(totals->vectorized).text,
		format_count(totals->scalar_float).text, format_count(totals->with_calls).text,
		format_count(totals->with_branches).text);
	for (BoundKind kind = 0; kind < G_N_ELEMENTS(totals->by_bound); kind++)
		g_string_append_printf(bounds, "%s%s %s", kind ? ", " : "", bound_kind_name(kind),
				       format_count(totals->by_bound[kind]).text);
	code_print_field(page, "Bound by", "%s", bounds->str);
	if (totals->unsupported)
		code_print_field(page, "Cannot run", "%s of them on %s, and are not listed",
				 format_count(totals->unsupported).text,
				 uarch_display_name(page->view->uarch));
	if (totals->without_data)
		code_print_field(page, "No data", "for some instruction in %s of them",
				 format_count(totals->without_data).text);
}

static void print_rows(const Page *page, const GArray *rows)
{
	static const Column columns[] = {
		{ .title = "Address" },
		{ "Function", .shorten = name_shorten },
		{ "FLOP", .right_aligned = true },
		{ "Vector", .right_aligned = true },
		{ "Cycles", .right_aligned = true },
		{ .title = "Bound" },
		{ "Source", .optional = true, .shorten = text_cut_start },
		{ "Depth", .right_aligned = true, .optional = true },
		{ "Instructions", .right_aligned = true, .optional = true },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < rows->len; i++) {
		const Row *row = &g_array_index(rows, Row, i);

		table_add(table, "0x%" PRIx64, row->address.value);
		table_add(table, "%s", row->function);
		table_add(table, "%u", row->flop);
		table_add(table, "%.0f%%", 100 * row->vectorization);
		table_add(table, "%.1f", row->cycles);
		table_add(table, "%s", bound_kind_name(row->bound));
		table_add(table, "%s", row->place ? row->place : "");
		table_add(table, "%u", row->depth);
		table_add(table, "%u", row->instructions);
	}
	code_print_heading(page, "Innermost loops with the most FLOP, then the deepest");
	table_print(table, page->terminal);
}

void overview_print(const Page *page, Binary *binary)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
	Overview overview = { .rows = rows,
			      .most_rows =
				      view_options_limit(page->options, USUAL_ROWS, G_MAXUINT) };
	g_autofree char *path = view_options_quote(page->view->all_modules[0].row->path);

	binary_scan(binary, &(BinaryScan){ summarize, merge, &overview });
	keep_first_rows(rows, overview.most_rows);
	print_totals(page, &overview.totals);
	if (rows->len)
		print_rows(page, rows);
	terminal_separate(page->terminal);
	terminal_paragraph(page->terminal, STYLE_PLAIN,
			   "Next: perfd analyze %s --function NAME, or --loop ADDRESS. Only a run "
			   "shows which loops are hot: perfd record.",
			   path);
	keep_first_rows(rows, 0);
}
