/* cli/top/screen.h
 *
 * The whole terminal, through ncurses: lines to draw, and keys to read. Signals that end a program
 * arrive as events, so that the terminal is always put back.
 */
#pragma once

#include <stdbool.h>

#include "cli/text/terminal.h"

typedef struct Screen Screen;

/* Fails unless standard input and output are a terminal on which the cursor can be moved. It does
 * not touch the terminal before screen_enter. */
Screen *screen_create(GError **error);
void screen_destroy(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_destroy)

bool screen_enter(Screen *screen, GError **error);

guint screen_width(const Screen *screen);
guint screen_height(const Screen *screen);

/* A frame is cleared, drawn, and shown. Lines are as terminal_take_lines gives them. */
void screen_clear(Screen *screen);
void screen_draw(Screen *screen, guint row, const char *line, bool highlighted);
void screen_show(Screen *screen);

typedef enum {
	INPUT_NONE, /* The time is up, or the key means nothing. */
	INPUT_RESIZE,
	INPUT_QUIT,
	INPUT_OPEN,
	INPUT_BACK,
	INPUT_UP,
	INPUT_DOWN,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_FIRST,
	INPUT_LAST,
	INPUT_SORT,
	INPUT_PAUSE,
} Input;

/* Waits without limit if `limit_ms` is negative. */
Input screen_wait(Screen *screen, int limit_ms);
/* The signal behind an INPUT_QUIT, or 0. */
int screen_signal(const Screen *screen);
