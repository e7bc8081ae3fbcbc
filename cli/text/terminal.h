/* cli/text/terminal.h
 *
 * Standard output, for people. All text that passes through it is made printable, so callers hand
 * it names and paths as they are. On a terminal it adds colour, unless NO_COLOR is set, and sends
 * what does not fit on the screen to PAGER.
 */
#pragma once

#include <glib.h>

typedef struct Terminal Terminal;

typedef enum {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_WARM,
	STYLE_HOT,
	STYLE_ACCENT,
} Style;

Terminal *terminal_create(void);
/* Shows all that was written; with a pager, returns when the user leaves it. */
void terminal_destroy(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_destroy)

/* One that shows nothing, and keeps its lines for a program that draws them itself. */
Terminal *terminal_create_recorder(guint width);
/* Destroys a recorder. Each line is runs of text in one style, for terminal_next_run. */
GStrv terminal_take_lines(Terminal *terminal);
/* Returns a copy of the first run of a line that is not empty, and steps past it. */
char *terminal_next_run(const char **line, Style *style);

/* The terminal's columns; for a pipe or a file, COLUMNS, or else a generous number. */
guint terminal_width(const Terminal *terminal);

/* Adds to the current line. A newline in the text is escaped like any control character. */
void terminal_write(Terminal *terminal, Style style, const char *text);
void terminal_pad(Terminal *terminal, guint width);
/* Drops the spaces at the end of the line. */
void terminal_end_line(Terminal *terminal);
/* Leaves one empty line, unless nothing has been written yet. */
void terminal_separate(Terminal *terminal);

/* Whole lines, wrapped at spaces. */
void terminal_paragraph(Terminal *terminal, Style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
