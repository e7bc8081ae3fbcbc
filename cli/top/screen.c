#include "cli/top/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termcap.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

#define ESCAPE 0x1b
#define ESCAPE_DELAY_MS 50
#define INSTEAD "`perfd report` shows a running session as text"

struct Screen {
	SCREEN *curses;
	bool has_colour;
	Fd signals;
	int signal;
};

Screen *screen_create(GError **error)
{
	const char *type = g_getenv("TERM") ?: "";

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		error_set(error, "top needs a terminal; " INSTEAD);
		return NULL;
	}
	if (tgetent(NULL, type) != 1 || !tgetstr("cm", NULL)) {
		error_set(error, "top cannot move the cursor where TERM is '%s'; " INSTEAD, type);
		return NULL;
	}
	return g_memdup2(&(Screen){ .signals = -1 }, sizeof(Screen));
}

void screen_destroy(Screen *screen)
{
	if (screen->curses) {
		endwin();
		delscreen(screen->curses);
	}
	fd_clear(&screen->signals);
	g_free(screen);
}

/* They stay blocked to the end, so that a second one cannot cut the tidying up short. */
static Fd watch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH };
	sigset_t set;

	sigemptyset(&set);
	for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

bool screen_enter(Screen *screen, GError **error)
{
	/* All of perfd's text is UTF-8. */
	if (!g_str_equal(nl_langinfo(CODESET), "UTF-8"))
		setlocale(LC_CTYPE, "C.UTF-8");
	screen->signals = watch_signals();
	screen->curses = screen->signals < 0 ? NULL : newterm(NULL, stdout, stdin);
	if (!screen->curses)
		return error_set(error, "cannot set the terminal up; " INSTEAD);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	screen->has_colour = !*(g_getenv("NO_COLOR") ?: "") && has_colors() &&
			     start_color() == OK && use_default_colors() == OK;
	if (screen->has_colour) {
		init_pair(STYLE_WARM, COLOR_YELLOW, -1);
		init_pair(STYLE_HOT, COLOR_RED, -1);
		init_pair(STYLE_ACCENT, COLOR_CYAN, -1);
	}
	return true;
}

guint screen_width(G_GNUC_UNUSED const Screen *screen)
{
	return (guint)MAX(COLS, 1);
}

guint screen_height(G_GNUC_UNUSED const Screen *screen)
{
	return (guint)MAX(LINES, 1);
}

void screen_clear(G_GNUC_UNUSED Screen *screen)
{
	werase(stdscr);
}

static int attributes_of(const Screen *screen, Style style)
{
	int bold = style == STYLE_HEADING || style == STYLE_HOT ? A_BOLD : A_NORMAL;

	if (style == STYLE_FAINT)
		return A_DIM;
	if (style == STYLE_PLAIN || style == STYLE_HEADING || !screen->has_colour)
		return bold;
	return bold | COLOR_PAIR(style);
}

void screen_draw(Screen *screen, guint row, const char *line, bool highlighted)
{
	guint room = screen_width(screen);

	if (wmove(stdscr, (int)row, 0) == ERR)
		return;
	while (*line) {
		Style style = STYLE_PLAIN;
		g_autofree char *text = terminal_next_run(&line, &style);
		gsize fitting_bytes = text_fitting_bytes(text, room);

		wattrset(stdscr, attributes_of(screen, style));
		waddnstr(stdscr, text, (int)fitting_bytes);
		if (text[fitting_bytes])
			break;
		room -= text_width(text);
	}
	if (highlighted)
		mvwchgat(stdscr, (int)row, 0, -1, A_REVERSE, 0, NULL);
}

void screen_show(G_GNUC_UNUSED Screen *screen)
{
	wrefresh(stdscr);
}

static Input input_of_key(int key)
{
	static const struct {
		Input input;
		int keys[4];
	} bindings[] = {
		{ INPUT_RESIZE, { KEY_RESIZE } },
		{ INPUT_QUIT, { 'q', 'Q' } },
		{ INPUT_OPEN, { '\n', KEY_ENTER, KEY_RIGHT, 'l' } },
		{ INPUT_BACK, { ESCAPE, KEY_BACKSPACE, KEY_LEFT, 'h' } },
		{ INPUT_UP, { KEY_UP, 'k' } },
		{ INPUT_DOWN, { KEY_DOWN, 'j' } },
		{ INPUT_PAGE_UP, { KEY_PPAGE, 'b' } },
		{ INPUT_PAGE_DOWN, { KEY_NPAGE, ' ' } },
		{ INPUT_FIRST, { KEY_HOME, 'g' } },
		{ INPUT_LAST, { KEY_END, 'G' } },
		{ INPUT_SORT, { 's', 'S' } },
		{ INPUT_PAUSE, { 'p', 'P' } },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(bindings); i++)
		for (gsize j = 0; j < G_N_ELEMENTS(bindings[i].keys) && bindings[i].keys[j]; j++)
			if (bindings[i].keys[j] == key)
				return bindings[i].input;
	return INPUT_NONE;
}

static Input take_signal(Screen *screen)
{
	struct signalfd_siginfo info;
	struct winsize size;

	if (read(screen->signals, &info, sizeof(info)) != sizeof(info))
		return INPUT_NONE;
	if (info.ssi_signo != SIGWINCH) {
		screen->signal = (int)info.ssi_signo;
		return INPUT_QUIT;
	}
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
	return INPUT_RESIZE;
}

Input screen_wait(Screen *screen, int limit_ms)
{
	struct pollfd watched[] = { { .fd = screen->signals, .events = POLLIN },
				    { .fd = STDIN_FILENO, .events = POLLIN } };
	/* First, since ncurses may have read ahead. */
	int key = wgetch(stdscr);

	if (poll(watched, G_N_ELEMENTS(watched), key == ERR ? limit_ms : 0) > 0 &&
	    watched[0].revents)
		return take_signal(screen);
	if (watched[1].revents & ~POLLIN) {
		screen->signal = SIGHUP;
		return INPUT_QUIT;
	}
	return input_of_key(key == ERR ? wgetch(stdscr) : key);
}

int screen_signal(const Screen *screen)
{
	return screen->signal;
}
