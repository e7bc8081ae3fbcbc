/* Source lines with their time. */
#include "cli/text/annotate/annotate.h"
#include "cli/text/annotate/sheet.h"

#define CONTEXT_LINES 2
/* A hot loop up to this long is shown whole, and a gap up to this long is filled. */
#define WHOLE_LOOP_LINES 40
#define FILLED_GAP_LINES 3

/* Which lines to show, indexed from 1. */
typedef struct {
	bool *chosen;
	guint count;
} Excerpt;

static void choose(Excerpt *excerpt, guint first, guint last, guint context)
{
	guint64 end = MIN((guint64)last + context, excerpt->count);

	for (guint64 line = first > context ? first - context : 1; line <= end; line++)
		excerpt->chosen[line] = true;
}

static gint compare_totals(gconstpointer a, gconstpointer b)
{
	return tally_compare(((const ListedLine *)a)->total, ((const ListedLine *)b)->total);
}

static bool is_hot(const Listing *listing, Tally tally)
{
	return (double)tally.weight >= ANNOTATE_HOT_FRACTION * (double)listing->total.weight;
}

static void choose_hot_lines(Excerpt *excerpt, const Listing *listing)
{
	g_autoptr(GArray) lines = g_array_copy(listing->lines);

	g_array_sort(lines, compare_totals);
	for (guint i = 0; i < MIN(lines->len, ANNOTATE_MAX_SPOTS); i++) {
		const ListedLine *line = &g_array_index(lines, ListedLine, i);

		if (line->line && (i == 0 || is_hot(listing, line->total)))
			choose(excerpt, line->line, line->line, CONTEXT_LINES);
	}
}

static void choose_hot_loops(Excerpt *excerpt, const Listing *listing)
{
	for (guint i = 0; i < listing->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(listing->loops, i);

		if (!is_hot(listing, loop->total))
			continue;
		if (loop->last_line - loop->first_line < WHOLE_LOOP_LINES)
			choose(excerpt, loop->first_line, loop->last_line, 1);
		choose(excerpt, loop->first_line, loop->first_line, 0);
		choose(excerpt, loop->last_line, loop->last_line, 0);
	}
}

static void fill_small_gaps(Excerpt *excerpt)
{
	guint previous = 0;

	for (guint line = 1; line <= excerpt->count; line++) {
		if (!excerpt->chosen[line])
			continue;
		if (previous && line - previous - 1 <= FILLED_GAP_LINES)
			choose(excerpt, previous, line, 0);
		previous = line;
	}
}

static void add_line(Sheet *sheet, const ListedLine *line, const char *text, Style style)
{
	char label[16] = "-";

	if (line->line)
		g_snprintf(label, sizeof(label), "%u", line->line);
	sheet_add_row(sheet, &(SheetRow){ .position = line->line ? line->line : G_MAXUINT64,
					  .label = label,
					  .text = text,
					  .style = style,
					  .self = line->self,
					  .total = line->total });
}

/* Returns false if it left out lines that have time. */
static bool add_lines(Sheet *sheet, const Listing *listing, const SourceFile *source,
		      const Excerpt *excerpt)
{
	const GArray *timed = listing->lines;
	bool has_lineless = timed->len > 0 && g_array_index(timed, ListedLine, 0).line == 0;
	guint next = has_lineless;
	guint previous = 0;
	bool complete = true;

	for (guint number = 1; number <= excerpt->count; number++) {
		ListedLine line = { .line = number };

		if (next < timed->len && g_array_index(timed, ListedLine, next).line == number)
			line = g_array_index(timed, ListedLine, next++);
		if (!excerpt->chosen[number]) {
			complete &= line.total.samples == 0;
			continue;
		}
		if (previous && previous + 1 < number)
			sheet_add_gap(sheet, previous + 1);
		add_line(sheet, &line, source_file_line(source, number), STYLE_PLAIN);
		previous = number;
	}
	for (; next < timed->len; next++)
		add_line(sheet, &g_array_index(timed, ListedLine, next),
			 "(past the end of the file)", STYLE_FAINT);
	if (has_lineless)
		add_line(sheet, &g_array_index(timed, ListedLine, 0), "(code with no line)",
			 STYLE_FAINT);
	return complete;
}

bool annotate_source(const Page *page, const Listing *listing, const SourceFile *source,
		     guint first, guint last)
{
	guint count = source_file_line_count(source);
	g_autofree bool *chosen = g_new0(bool, count + 1);
	Excerpt excerpt = { chosen, count };
	g_autoptr(Sheet) sheet = sheet_create("Line");

	choose(&excerpt, first, last, 0);
	choose_hot_lines(&excerpt, listing);
	choose_hot_loops(&excerpt, listing);
	fill_small_gaps(&excerpt);
	for (guint i = 0; i < listing->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(listing->loops, i);

		if (is_hot(listing, loop->total) ||
		    (loop->first_line >= first && loop->last_line <= last))
			sheet_add_loop(sheet, loop, loop->first_line, loop->last_line);
	}
	bool complete = add_lines(sheet, listing, source, &excerpt);

	sheet_print(sheet, page);
	return complete;
}
