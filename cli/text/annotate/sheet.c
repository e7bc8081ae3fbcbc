#include "cli/text/annotate/sheet.h"

#include "base/compare.h"
#include "base/text.h"
#include "cli/text/counts.h"

#define MAX_LANES 8
#define MAX_NAMED_LOOPS 4
#define SHARE_WIDTH 7
#define TAB_WIDTH 8
#define NARROW_TAB_WIDTH 4

typedef struct {
	const LoopView *loop;
	guint64 first;
	guint64 last;
} Span;

/* The Spans from `start` to before `end`, which all cover the same rows. */
typedef struct {
	guint start;
	guint end;
	guint64 first;
	guint64 last;
	guint lane;
} Bracket;

struct Sheet {
	const char *label_title;
	GArray *rows;
	GArray *spans;
	GStringChunk *strings;
};

typedef struct {
	const Sheet *sheet;
	const Page *page;
	bool shows_self;
	guint label_width;
	guint lane_count;
	guint indent; /* That all the rows have, and that is not shown. */
	const Bracket *open[MAX_LANES];
} Layout;

Sheet *sheet_create(const char *label_title)
{
	Sheet *sheet = g_new0(Sheet, 1);

	sheet->label_title = label_title;
	sheet->rows = g_array_new(FALSE, FALSE, sizeof(SheetRow));
	sheet->spans = g_array_new(FALSE, FALSE, sizeof(Span));
	sheet->strings = g_string_chunk_new(4096);
	return sheet;
}

void sheet_destroy(Sheet *sheet)
{
	if (!sheet)
		return;
	g_array_unref(sheet->rows);
	g_array_unref(sheet->spans);
	g_string_chunk_free(sheet->strings);
	g_free(sheet);
}

/* Printable, with spaces for tabs and form feeds. */
static char *expand_tabs(const char *bytes, guint tab_width)
{
	GString *text = g_string_new(NULL);

	while (*bytes) {
		gsize length = strcspn(bytes, "\t\f");
		g_autofree char *piece = g_strndup(bytes, length);
		g_autofree char *printable = text_printable(piece);

		g_string_append(text, printable);
		bytes += length;
		if (*bytes && *bytes++ == '\t')
			g_string_append_printf(text, "%*s",
					       (int)(tab_width - text_width(printable) % tab_width),
					       "");
	}
	return g_strchomp(g_string_free(text, FALSE));
}

void sheet_add_row(Sheet *sheet, const SheetRow *row)
{
	SheetRow copy = *row;

	copy.label = g_string_chunk_insert(sheet->strings, row->label ? row->label : "");
	copy.text = g_string_chunk_insert(sheet->strings, row->text ? row->text : "");
	g_array_append_val(sheet->rows, copy);
}

void sheet_add_gap(Sheet *sheet, guint64 position)
{
	sheet_add_row(sheet, &(SheetRow){ .position = position, .label = "⋮" });
}

void sheet_add_loop(Sheet *sheet, const LoopView *loop, guint64 first, guint64 last)
{
	Span span = { loop, first, last };

	g_array_append_val(sheet->spans, span);
}

/* Outer ones first; among equals, the hottest. */
static gint compare_spans(gconstpointer a, gconstpointer b)
{
	const Span *left = a;
	const Span *right = b;

	if (left->first != right->first)
		return left->first < right->first ? -1 : 1;
	if (left->last != right->last)
		return left->last > right->last ? -1 : 1;
	return COMPARE(left->loop->id, right->loop->id);
}

/* Each bracket takes the lane to the right of all that are open where it starts. */
static GArray *plan_brackets(GArray *spans, guint *lane_count)
{
	GArray *brackets = g_array_new(FALSE, FALSE, sizeof(Bracket));
	guint64 lane_ends[MAX_LANES] = { 0 };
	guint used = 0;

	g_array_sort(spans, compare_spans);
	for (guint i = 0; i < spans->len;) {
		const Span *span = &g_array_index(spans, Span, i);
		Bracket bracket = { .start = i, .first = span->first, .last = span->last };

		while (i < spans->len && g_array_index(spans, Span, i).first == span->first &&
		       g_array_index(spans, Span, i).last == span->last)
			i++;
		bracket.end = i;
		while (used > 0 && lane_ends[used - 1] < bracket.first)
			used--;
		if (used == MAX_LANES)
			continue;
		bracket.lane = used++;
		lane_ends[bracket.lane] = bracket.last;
		*lane_count = MAX(*lane_count, used);
		g_array_append_val(brackets, bracket);
	}
	return brackets;
}

/* Narrow tabs leave more room for the code, but would break indentation that also uses spaces. */
static void expand_rows(Sheet *sheet)
{
	guint tab_width = NARROW_TAB_WIDTH;

	for (guint i = 0; i < sheet->rows->len; i++)
		if (g_str_has_prefix(g_array_index(sheet->rows, SheetRow, i).text, "  "))
			tab_width = TAB_WIDTH;
	for (guint i = 0; i < sheet->rows->len; i++) {
		SheetRow *row = &g_array_index(sheet->rows, SheetRow, i);
		g_autofree char *text = expand_tabs(row->text, tab_width);

		row->text = g_string_chunk_insert(sheet->strings, text);
	}
}

static void measure(Layout *layout)
{
	const GArray *rows = layout->sheet->rows;

	layout->label_width = text_width(layout->sheet->label_title);
	layout->indent = G_MAXUINT;
	for (guint i = 0; i < rows->len; i++) {
		const SheetRow *row = &g_array_index(rows, SheetRow, i);

		layout->shows_self |= row->self.weight != row->total.weight;
		layout->label_width = MAX(layout->label_width, text_width(row->label));
		if (*row->text)
			layout->indent = MIN(layout->indent, strspn(row->text, " "));
	}
}

static void write_right(Terminal *terminal, Style style, const char *text, guint width)
{
	terminal_pad(terminal, width - MIN(width, text_width(text)));
	terminal_write(terminal, style, text);
}

static void write_share(const Page *page, Tally tally, bool coloured)
{
	double share = view_share(page->view, tally);

	write_right(page->terminal, coloured ? format_heat(share) : STYLE_FAINT,
		    tally.samples ? format_share(share).text : "", SHARE_WIDTH);
}

/* Returns the width that is left for the brackets and the text. */
static guint write_margin(const Layout *layout, const SheetRow *row)
{
	Terminal *terminal = layout->page->terminal;
	guint width = SHARE_WIDTH * (layout->shows_self ? 2 : 1) + layout->label_width + 3;

	write_share(layout->page, row->total, true);
	if (layout->shows_self)
		write_share(layout->page, row->self, false);
	write_right(terminal, STYLE_FAINT, row->label, layout->label_width + 2);
	terminal_pad(terminal, 1);
	return terminal_width(terminal) - MIN(width, terminal_width(terminal));
}

static void finish_line(Terminal *terminal, Style style, const char *text, guint width, guint used)
{
	g_autofree char *fitted = text_cut_end(text, width - MIN(width, used));

	terminal_write(terminal, style, fitted);
	terminal_end_line(terminal);
}

static char *describe_loops(const Layout *layout, const Bracket *bracket)
{
	GString *text = g_string_new(NULL);
	guint end = MIN(bracket->end, bracket->start + MAX_NAMED_LOOPS);

	for (guint i = bracket->start; i < end; i++) {
		const LoopView *loop = g_array_index(layout->sheet->spans, Span, i).loop;

		g_string_append_printf(text, "%sloop %u", text->len ? ", " : "", loop->id);
		if (!layout->page->view->is_static)
			g_string_append_printf(
				text, ": %s",
				format_share(view_share(layout->page->view, loop->total)).text);
		if (bracket->end - bracket->start == 1)
			loop_append_counts(text, loop);
	}
	if (end < bracket->end)
		g_string_append_printf(text, ", %u more", bracket->end - end);
	return g_string_free(text, FALSE);
}

static void open_bracket(Layout *layout, const Bracket *bracket)
{
	Terminal *terminal = layout->page->terminal;
	guint width = write_margin(layout, &(SheetRow){ .label = "" });
	g_autofree char *loops = describe_loops(layout, bracket);

	for (guint lane = 0; lane < bracket->lane; lane++)
		terminal_write(terminal, STYLE_ACCENT, layout->open[lane] ? "│" : " ");
	terminal_write(terminal, STYLE_ACCENT, "┌ ");
	finish_line(terminal, STYLE_ACCENT, loops, width, bracket->lane + 2);
	layout->open[bracket->lane] = bracket;
}

/* `next` is the row after this one, or NULL. */
static void print_row(Layout *layout, const SheetRow *row, const SheetRow *next)
{
	Terminal *terminal = layout->page->terminal;
	guint width = write_margin(layout, row);

	for (guint lane = 0; lane < layout->lane_count; lane++) {
		const Bracket *bracket = layout->open[lane];
		bool closes =
			bracket && !row->is_remark && (!next || next->position > bracket->last);

		terminal_write(terminal, STYLE_ACCENT, closes ? "└" : bracket ? "│" : " ");
		if (closes)
			layout->open[lane] = NULL;
	}
	terminal_pad(terminal, 1);
	finish_line(terminal, row->style, *row->text ? row->text + layout->indent : "", width,
		    layout->lane_count + 1);
}

static void print_heading(const Layout *layout)
{
	Terminal *terminal = layout->page->terminal;

	write_right(terminal, STYLE_HEADING,
		    layout->page->view->is_static ? "" : format_weight_title(layout->page->view),
		    SHARE_WIDTH);
	if (layout->shows_self)
		write_right(terminal, STYLE_HEADING, "Self", SHARE_WIDTH);
	write_right(terminal, STYLE_HEADING, layout->sheet->label_title, layout->label_width + 2);
	terminal_end_line(terminal);
}

void sheet_print(Sheet *sheet, const Page *page)
{
	Layout layout = { .sheet = sheet, .page = page };
	g_autoptr(GArray) brackets = plan_brackets(sheet->spans, &layout.lane_count);
	guint next = 0;

	if (sheet->rows->len == 0)
		return;
	expand_rows(sheet);
	measure(&layout);
	print_heading(&layout);
	for (guint i = 0; i < sheet->rows->len; i++) {
		const SheetRow *row = &g_array_index(sheet->rows, SheetRow, i);

		for (; next < brackets->len; next++) {
			const Bracket *bracket = &g_array_index(brackets, Bracket, next);

			if (bracket->first > row->position)
				break;
			if (bracket->last >= row->position)
				open_bracket(&layout, bracket);
		}
		print_row(&layout, row, i + 1 < sheet->rows->len ? row + 1 : NULL);
	}
}
