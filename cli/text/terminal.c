#include "cli/text/terminal.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

#define DEFAULT_WIDTH 160
#define MIN_WIDTH 20
#define MAX_WIDTH 10000
#define SHELL_NOT_FOUND 127
/* Printable text has no control character, so in a recorder these can mark where styles begin. */
#define STYLE_MARKS "\1\2\3\4\5\6"
G_STATIC_ASSERT(sizeof(STYLE_MARKS) - 1 == STYLE_ACCENT + 1);

struct Terminal {
	GString *text;
	guint line_count;
	guint width;
	guint height; /* 0 if the output is not a screen. */
	bool colour;
	bool is_recorder;
};

static const char *const style_codes[] = {
	[STYLE_HEADING] = "1", [STYLE_FAINT] = "2",   [STYLE_WARM] = "33",
	[STYLE_HOT] = "1;31",  [STYLE_ACCENT] = "36",
};

static const char *setting(const char *name)
{
	const char *value = g_getenv(name);

	return value ? value : "";
}

Terminal *terminal_create(void)
{
	Terminal *terminal = g_new0(Terminal, 1);
	struct winsize size = { 0 };
	guint64 width = DEFAULT_WIDTH;

	g_ascii_string_to_unsigned(setting("COLUMNS"), 10, 1, MAX_WIDTH, &width, NULL);
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) {
		width = size.ws_col ? size.ws_col : width;
		if (!g_str_equal(setting("TERM"), "dumb")) {
			terminal->height = size.ws_row;
			terminal->colour = !*setting("NO_COLOR");
		}
	}
	terminal->width = MAX(width, MIN_WIDTH);
	terminal->text = g_string_new(NULL);
	return terminal;
}

Terminal *terminal_create_recorder(guint width)
{
	Terminal *terminal = g_new0(Terminal, 1);

	terminal->width = CLAMP(width, MIN_WIDTH, MAX_WIDTH);
	terminal->text = g_string_new(NULL);
	terminal->is_recorder = true;
	return terminal;
}

GStrv terminal_take_lines(Terminal *terminal)
{
	GString *text = terminal->text;

	if (g_str_has_suffix(text->str, "\n"))
		g_string_truncate(text, text->len - 1);
	GStrv lines = g_strsplit(text->str, "\n", -1);

	g_string_free(text, TRUE);
	g_free(terminal);
	return lines;
}

char *terminal_next_run(const char **line, Style *style)
{
	const char *text = *line;

	for (*style = STYLE_PLAIN; *text && strchr(STYLE_MARKS, *text); text++)
		*style = (Style)(*text - STYLE_MARKS[0]);
	*line = text + strcspn(text, STYLE_MARKS);
	return g_strndup(text, *line - text);
}

/* False if there is no pager to run. */
static bool page(const GString *text)
{
	const char *pager = g_getenv("PAGER");
	const char *argv[] = { "/bin/sh", "-c", pager ? pager : "exec less 2>/dev/null", NULL };
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", FALSE);
	struct sigaction ignore = { .sa_handler = SIG_IGN };
	struct sigaction old_pipe;
	struct sigaction old_interrupt;
	GPid pid;
	int input;
	int status = 0;

	environment = g_environ_setenv(environment, "LESSCHARSET", "utf-8", FALSE);
	if (!*argv[2] ||
	    !g_spawn_async_with_pipes(NULL, (char **)argv, environment, G_SPAWN_DO_NOT_REAP_CHILD,
				      NULL, NULL, &pid, &input, NULL, NULL, NULL))
		return false;
	/* Leaving the pager early is no error, and Ctrl-C is the pager's to handle. */
	sigaction(SIGPIPE, &ignore, &old_pipe);
	sigaction(SIGINT, &ignore, &old_interrupt);
	for (gssize at = 0, count = 0; count >= 0 && (gsize)at < text->len; at += count)
		count = write(input, text->str + at, text->len - at);
	close(input);
	waitpid(pid, &status, 0);
	sigaction(SIGPIPE, &old_pipe, NULL);
	sigaction(SIGINT, &old_interrupt, NULL);
	return !WIFEXITED(status) || WEXITSTATUS(status) != SHELL_NOT_FOUND;
}

void terminal_destroy(Terminal *terminal)
{
	if (!terminal)
		return;
	bool too_tall = terminal->height && terminal->line_count >= terminal->height;

	if (!too_tall || !page(terminal->text))
		fwrite(terminal->text->str, 1, terminal->text->len, stdout);
	g_string_free(terminal->text, TRUE);
	g_free(terminal);
}

guint terminal_width(const Terminal *terminal)
{
	return terminal->width;
}

void terminal_write(Terminal *terminal, Style style, const char *text)
{
	g_autofree char *printable = text_printable(text);

	if (terminal->is_recorder && style != STYLE_PLAIN && *printable)
		g_string_append_printf(terminal->text, "%c%s%c", STYLE_MARKS[style], printable,
				       STYLE_MARKS[STYLE_PLAIN]);
	else if (terminal->colour && style != STYLE_PLAIN && *printable)
		g_string_append_printf(terminal->text, "\033[%sm%s\033[m", style_codes[style],
				       printable);
	else
		g_string_append(terminal->text, printable);
}

void terminal_pad(Terminal *terminal, guint width)
{
	for (guint i = 0; i < width; i++)
		g_string_append_c(terminal->text, ' ');
}

void terminal_end_line(Terminal *terminal)
{
	GString *text = terminal->text;

	while (text->len > 0 && text->str[text->len - 1] == ' ')
		g_string_truncate(text, text->len - 1);
	g_string_append_c(text, '\n');
	terminal->line_count++;
}

void terminal_separate(Terminal *terminal)
{
	const GString *text = terminal->text;

	if (text->len >= 2 && text->str[text->len - 2] != '\n')
		terminal_end_line(terminal);
}

/* The bytes that go on this line: up to the last space that fits, or one whole word, since a path
 * that is split cannot be copied. */
static gsize line_length(const char *text, guint width)
{
	gsize fitting = text_fitting_bytes(text, width);

	if (text[fitting] == '\0')
		return fitting;
	for (gsize length = fitting; length > 0; length--)
		if (text[length] == ' ')
			return length;
	return fitting + strcspn(text + fitting, " ");
}

void terminal_paragraph(Terminal *terminal, Style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *bytes = g_strdup_vprintf(format, args);
	va_end(args);
	g_autofree char *text = text_printable(bytes);

	for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
		g_autofree char *line = g_strndup(rest, line_length(rest, terminal->width));

		terminal_write(terminal, style, line);
		terminal_end_line(terminal);
		rest += strlen(line);
	}
}
