#include "cli/top/top.h"

#include "base/clock.h"
#include "cli/top/detail.h"
#include "cli/top/list.h"

#define NS_PER_MS 1000000
/* A profile so large that a refresh each second would take more of a core is read less often. */
#define MAX_CORE_FRACTION 0.018

typedef struct {
	Screen *screen;
	Live *live;
	Sources *sources;
	LoopList list;
	bool is_open; /* The chosen loop's page is shown. */
	GStrv detail; /* Its lines; NULL until they are drawn. */
	guint detail_first;
	bool is_paused;
	guint64 due_ns;
} Top;

static guint64 cpu_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return timespec_ns(now);
}

static void draw_detail(Top *top, const LoopView *loop, gint move)
{
	gint64 height = screen_height(top->screen) - 1;

	if (!top->detail)
		top->detail =
			detail_render(top->live, loop, top->sources, screen_width(top->screen));
	gint64 count = g_strv_length(top->detail);

	top->detail_first = CLAMP((gint64)top->detail_first + move, 0, MAX(count - height, 0));
	for (guint row = 0; row < MIN(height, count); row++)
		screen_draw(top->screen, row, top->detail[top->detail_first + row], false);
}

static void draw_keys(const Top *top)
{
	g_autoptr(GString) keys = g_string_new(" q quit  ");

	g_string_append(keys,
			top->is_open ? "Esc back  ↑↓ PgUp PgDn scroll" : "Enter open  ↑↓ choose");
	if (top->live->view->running && !top->is_open)
		g_string_append_printf(keys, "  s sort by %s",
				       top->list.by_whole_run ? "last seconds" : "whole run");
	if (top->live->view->running)
		g_string_append(keys, top->is_paused ? "  p resume (paused)" : "  p pause");
	screen_draw(top->screen, screen_height(top->screen) - 1, keys->str, true);
}

static void draw(Top *top, gint move)
{
	const LoopView *loop = recent_find_loop(top->live->view, top->list.chosen);

	top->is_open &= loop != NULL;
	screen_clear(top->screen);
	if (top->is_open)
		draw_detail(top, loop, move);
	else
		loop_list_draw(&top->list, top->live, top->screen, move);
	draw_keys(top);
	screen_show(top->screen);
}

static void refresh(Top *top)
{
	guint64 begin_ns = clock_now_ns();
	guint64 begin_cpu_ns = cpu_now_ns();
	gint64 started_us = top->live->view->session->started_us;

	live_refresh(top->live, top->is_open);
	/* The next period of a session that rotates numbers its functions anew. */
	if (top->live->view->session->started_us != started_us)
		top->list.chosen = 0;
	g_clear_pointer(&top->detail, g_strfreev);
	draw(top, 0);
	guint64 affordable_ns =
		(guint64)((double)(cpu_now_ns() - begin_cpu_ns) / MAX_CORE_FRACTION);

	top->due_ns = begin_ns + MAX(affordable_ns, NS_PER_SECOND);
}

static void open_chosen(Top *top)
{
	if (top->is_open || !top->list.chosen)
		return;
	top->is_open = true;
	top->list.follows_loop = true;
	top->detail_first = 0;
	if (!top->live->has_stacks)
		refresh(top);
}

static gint rows_moved_by(const Top *top, Input input)
{
	gint page = MAX((gint)screen_height(top->screen) - (top->is_open ? 2 : 8), 1);
	const gint moves[INPUT_PAUSE + 1] = {
		[INPUT_UP] = -1,	  [INPUT_DOWN] = 1,	    [INPUT_PAGE_UP] = -page,
		[INPUT_PAGE_DOWN] = page, [INPUT_FIRST] = G_MININT, [INPUT_LAST] = G_MAXINT,
	};

	return moves[input];
}

static void follow(Top *top, Input input)
{
	if (input == INPUT_RESIZE || input == INPUT_BACK)
		g_clear_pointer(&top->detail, g_strfreev);
	if (input == INPUT_OPEN)
		open_chosen(top);
	if (input == INPUT_BACK && top->is_open) {
		top->is_open = false;
		top->due_ns = MIN(top->due_ns, clock_now_ns() + NS_PER_SECOND);
	}
	top->list.by_whole_run ^= input == INPUT_SORT;
	top->is_paused ^= input == INPUT_PAUSE && (top->is_paused || top->live->view->running);
	draw(top, rows_moved_by(top, input));
}

void top_run(Screen *screen, Live *live, Sources *sources)
{
	Top top = { screen, live, sources, .due_ns = clock_now_ns() + NS_PER_SECOND };
	Input input = INPUT_NONE;

	draw(&top, 0);
	while (input != INPUT_QUIT) {
		bool refreshes = !top.is_paused && live_may_change(live);
		guint64 now_ns = clock_now_ns();
		guint64 left_ms = (MAX(top.due_ns, now_ns) - now_ns + NS_PER_MS - 1) / NS_PER_MS;

		input = screen_wait(screen, refreshes ? (int)MIN(left_ms, G_MAXINT) : -1);
		if (input != INPUT_NONE && input != INPUT_QUIT)
			follow(&top, input);
		else if (input == INPUT_NONE && refreshes && clock_now_ns() >= top.due_ns)
			refresh(&top);
	}
	g_strfreev(top.detail);
}
