#include "cli/text/table.h"

#include "base/text.h"

#define MARGIN 1
#define GAP 2
/* Flexible columns give way to optional ones down to the first, and to nothing below the second. */
#define READABLE_WIDTH 28
#define LEAST_WIDTH 6
#define MOST_OPTIONAL 4
/* Columns that go sooner than this are not worth the room of a name. */
#define MOST_MISSED 2

typedef struct {
	char *text;
	Style style;
} Cell;

struct Table {
	Column *columns;
	guint column_count;
	GArray *cells;
};

static void cell_deinit(gpointer cell)
{
	g_free(((Cell *)cell)->text);
}

Table *table_create(const Column *columns, guint count)
{
	Table *table = g_new0(Table, 1);

	table->columns = g_memdup2(columns, count * sizeof(*columns));
	table->column_count = count;
	table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
	g_array_set_clear_func(table->cells, cell_deinit);
	return table;
}

void table_destroy(Table *table)
{
	if (!table)
		return;
	g_free(table->columns);
	g_array_unref(table->cells);
	g_free(table);
}

G_GNUC_PRINTF(3, 0)
static void add_cell(Table *table, Style style, const char *format, va_list args)
{
	g_autofree char *bytes = g_strdup_vprintf(format, args);
	Cell cell = { text_printable(bytes), style };

	g_array_append_val(table->cells, cell);
}

void table_add(Table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_cell(table, STYLE_PLAIN, format, args);
	va_end(args);
}

void table_add_styled(Table *table, Style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_cell(table, style, format, args);
	va_end(args);
}

static const char *column_title(const Column *column)
{
	return column->title ? column->title : "";
}

/* What each column would like; 0 for an empty one. */
static guint *measure(const Table *table)
{
	guint *widths = g_new0(guint, table->column_count);

	for (guint column = 0; column < table->column_count; column++) {
		for (guint i = column; i < table->cells->len; i += table->column_count)
			widths[column] = MAX(widths[column],
					     text_width(g_array_index(table->cells, Cell, i).text));
		if (widths[column])
			widths[column] = MAX(widths[column],
					     text_width(column_title(&table->columns[column])));
	}
	return widths;
}

/* The table's width if no flexible column is wider than `cap`; or, if they are `squeezed`, than
 * their own least readable width. */
static guint64 total_width(const Table *table, const guint *widths, guint cap, bool squeezed)
{
	guint64 total = MARGIN;

	for (guint i = 0; i < table->column_count; i++) {
		const Column *column = &table->columns[i];
		guint most = squeezed && column->readable_width ? column->readable_width : cap;

		if (widths[i])
			total += GAP + (column->shorten ? MIN(widths[i], most) : widths[i]);
	}
	return total - GAP;
}

static void fit(const Table *table, guint *widths, guint available)
{
	g_autofree guint *wanted = g_memdup2(widths, table->column_count * sizeof(*widths));
	guint cap = available;

	for (guint turn = MOST_OPTIONAL; turn > 0; turn--)
		for (guint i = table->column_count; i-- > 0;)
			if (table->columns[i].optional >= turn &&
			    total_width(table, widths, READABLE_WIDTH, turn <= MOST_MISSED) >
				    available)
				widths[i] = 0;
	/* A wide column that went may have left room for a narrow one. */
	for (guint turn = 1; turn <= MOST_MISSED; turn++) {
		for (guint i = 0; i < table->column_count; i++) {
			if (table->columns[i].optional != turn || widths[i])
				continue;
			widths[i] = wanted[i];
			if (total_width(table, widths, READABLE_WIDTH, true) > available)
				widths[i] = 0;
		}
	}
	while (cap > LEAST_WIDTH && total_width(table, widths, cap, false) > available)
		cap--;
	for (guint i = 0; i < table->column_count; i++)
		if (table->columns[i].shorten)
			widths[i] = MIN(widths[i], cap);
}

static char *fit_cell(const Column *column, const char *text, guint width)
{
	return text_width(text) > width ? column->shorten(text, width) : g_strdup(text);
}

/* Shortening drops whole parts of a name, which may leave a column narrower than it was allowed. */
static void tighten(const Table *table, const guint *limits, guint *widths)
{
	for (guint column = 0; column < table->column_count; column++) {
		const Column *format = &table->columns[column];

		if (!format->shorten || !limits[column])
			continue;
		widths[column] = MIN(limits[column], text_width(column_title(format)));
		for (guint i = column; i < table->cells->len; i += table->column_count) {
			g_autofree char *text = fit_cell(
				format, g_array_index(table->cells, Cell, i).text, limits[column]);

			widths[column] = MAX(widths[column], text_width(text));
		}
	}
}

static void print_row(const Table *table, const Cell *cells, const guint *widths,
		      Terminal *terminal)
{
	terminal_pad(terminal, MARGIN);
	for (guint i = 0; i < table->column_count; i++) {
		const Column *column = &table->columns[i];

		if (!widths[i])
			continue;
		g_autofree char *text = fit_cell(column, cells[i].text, widths[i]);
		guint padding = widths[i] - MIN(widths[i], text_width(text));

		terminal_pad(terminal, column->right_aligned ? padding : 0);
		terminal_write(terminal, cells[i].style, text);
		terminal_pad(terminal, GAP + (column->right_aligned ? 0 : padding));
	}
	terminal_end_line(terminal);
}

static void print_heading(const Table *table, const guint *widths, Terminal *terminal)
{
	g_autofree Cell *cells = g_new0(Cell, table->column_count);
	bool titled = false;

	for (guint i = 0; i < table->column_count; i++) {
		cells[i] = (Cell){ (char *)column_title(&table->columns[i]), STYLE_HEADING };
		titled |= *cells[i].text != '\0';
	}
	if (titled)
		print_row(table, cells, widths, terminal);
}

void table_print(const Table *table, Terminal *terminal)
{
	if (table->cells->len == 0)
		return;
	g_autofree guint *limits = measure(table);

	fit(table, limits, terminal_width(terminal));
	g_autofree guint *widths = g_memdup2(limits, table->column_count * sizeof(*limits));
	tighten(table, limits, widths);
	print_heading(table, widths, terminal);
	for (guint i = 0; i + table->column_count <= table->cells->len; i += table->column_count)
		print_row(table, &g_array_index(table->cells, Cell, i), widths, terminal);
}
