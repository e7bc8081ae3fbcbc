#include "cli/top/list.h"

#include <math.h>

#include "base/compare.h"
#include "base/text.h"
#include "cli/text/sections/loop_model.h"
#include "cli/view/loop/history.h"
#include "cli/view/name.h"
#include "cli/view/stacks/outline.h"

/* Modelling a loop takes far longer than summing it, and each refresh does so anew. */
#define LEAST_MODELLED_SHARE 0.01
#define TREND_BUCKETS 12

typedef struct {
	const LoopView *loop;
	double recent;
} Row;

static bool shows_recent(const Live *live)
{
	return live->view->running && recent_seconds(live->recent) > 0;
}

static gint compare_recent(gconstpointer a, gconstpointer b)
{
	double left = ((const Row *)a)->recent;
	double right = ((const Row *)b)->recent;

	return COMPARE(right, left);
}

static GArray *list_rows(const LoopList *list, const Live *live)
{
	const View *view = live->view;
	g_autoptr(GPtrArray) loops = outline_list_work_loops(view);
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));

	for (guint i = 0; i < loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(loops, i);
		Row row = { loop, recent_share(live->recent, view, loop) };

		g_array_append_val(rows, row);
	}
	if (!list->by_whole_run && shows_recent(live))
		g_array_sort(rows, compare_recent);
	g_array_set_size(rows, view_options_limit(live->options, rows->len, rows->len));
	return rows;
}

/* Returns the chosen row. */
static guint move_choice(LoopList *list, const View *view, const GArray *rows, gint move)
{
	gint64 at = 0;

	for (guint i = 0; list->follows_loop && i < rows->len; i++)
		if (recent_loop_key(view, g_array_index(rows, Row, i).loop) == list->chosen)
			at = i;
	at = CLAMP(at + move, 0, (gint64)rows->len - 1);
	list->follows_loop |= move != 0;
	list->chosen = recent_loop_key(view, g_array_index(rows, Row, at).loop);
	return (guint)at;
}

static void add_trend(Table *table, const HistoryView *history, const LoopView *loop)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	g_autoptr(GString) text = g_string_new(NULL);
	const double *shares = history ? history_view_shares(history, loop) : NULL;
	/* The last bucket is still filling, and may have just a few samples. */
	guint count = shares ? MAX(history->bucket_count, 1) - 1 : 0;
	guint first = count > TREND_BUCKETS ? count - TREND_BUCKETS : 0;
	double most = 0;

	for (guint i = first; i < count; i++)
		most = MAX(most, shares[i]);
	for (guint i = first; i < count; i++)
		g_string_append(text, shares[i] > 0 ? bars[lround(7 * shares[i] / most)] : " ");
	table_add_styled(table, STYLE_ACCENT, "%s", text->str);
}

static void add_row(Table *table, const Live *live, const HistoryView *history, const Row *row)
{
	const View *view = live->view;
	const LoopView *loop = row->loop;
	g_autofree char *place = format_loop_place(loop);
	double self = view_share(view, loop->self);

	table_add(table, "%u", loop->id);
	if (shows_recent(live))
		format_add_share(table, row->recent);
	else
		table_add(table, "%s", "");
	format_add_share(table, self);
	table_add(table, "%s", format_share(view_share(view, loop->nest)).text);
	table_add(table, "%s", place);
	table_add(table, "%s", loop_view_function_name(loop));
	if (MAX(self, row->recent) >= LEAST_MODELLED_SHARE) {
		loop_add_vector(table, view, loop);
		loop_add_bound(table, view, loop);
	} else {
		table_add(table, "%s", "");
		table_add(table, "%s", "");
	}
	add_trend(table, history, loop);
}

static GStrv render_rows(const Live *live, const Row *rows, guint count, guint width)
{
	g_autofree char *recent = g_strdup_printf("Last %.0f s", recent_seconds(live->recent));
	const Column columns[] = {
		{ .title = "Loop" },
		{ recent, .right_aligned = true },
		{ "Self", .right_aligned = true },
		{ "Nest", .right_aligned = true },
		{ "Source", .shorten = format_shorten_loop_place },
		{ "Function", .shorten = name_shorten },
		{ "Vector", .right_aligned = true, .optional = true },
		{ "Bound", .optional = true },
		{ "Trend", .optional = true },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autoptr(HistoryView) history = history_view_create(live->view);
	Terminal *terminal = terminal_create_recorder(width);

	for (guint i = 0; i < count; i++)
		add_row(table, live, history, &rows[i]);
	table_print(table, terminal);
	return terminal_take_lines(terminal);
}

/* Returns the rows that it took. */
static guint draw_heading(const Live *live, Screen *screen)
{
	const View *view = live->view;
	Page page = { view, live->options, terminal_create_recorder(screen_width(screen)) };
	guint count = 0;

	section_header(&page);
	if (live->failure)
		terminal_paragraph(page.terminal, STYLE_HOT, "%s", live->failure->message);
	else if (view->session->complete)
		terminal_paragraph(page.terminal, STYLE_WARM, "The session has ended: %s.",
				   view->session->ending ?: "stopped");
	if (view->total.samples)
		terminal_paragraph(page.terminal, STYLE_PLAIN,
				   "%s of the time is in loops, %s in innermost loops",
				   format_share(view_share(view, view->in_loops)).text,
				   format_share(view_share(view, view->in_innermost_loops)).text);
	terminal_separate(page.terminal);
	g_auto(GStrv) lines = terminal_take_lines(page.terminal);

	for (; lines[count] && count < screen_height(screen) / 2; count++)
		screen_draw(screen, count, lines[count], false);
	return count;
}

void loop_list_draw(LoopList *list, const Live *live, Screen *screen, gint move)
{
	g_autoptr(GArray) rows = list_rows(list, live);
	guint top = draw_heading(live, screen);

	if (rows->len == 0) {
		list->chosen = 0;
		return;
	}
	guint chosen = move_choice(list, live->view, rows, move);
	/* The table's titles and the line of keys take a row each. */
	guint count = MIN(MAX(screen_height(screen) - top, 3) - 2, rows->len);
	guint first = MIN(MIN(list->first_shown, chosen), rows->len - count);

	list->first_shown = chosen >= first + count ? chosen - count + 1 : first;
	g_auto(GStrv) lines = render_rows(live, &g_array_index(rows, Row, list->first_shown), count,
					  screen_width(screen));

	for (guint i = 0; lines[i]; i++)
		screen_draw(screen, top + i, lines[i], i == chosen - list->first_shown + 1);
}
