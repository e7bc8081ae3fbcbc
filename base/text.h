/* base/text.h
 *
 * Names, paths and source lines are bytes from someone else. This makes them text that a terminal
 * shows and does not obey, and measures and cuts such text by the columns that it takes.
 */
#pragma once

#include <glib.h>

/* Valid UTF-8 on one line. Invalid bytes and control characters (C0, C1, bidirectional, line
 * separators) become `\xNN` or `\uNNNN`. Printable text stays as it is. The caller frees it. */
char *text_printable(const char *bytes);

/* The rest take printable text. */
guint text_width(const char *text);

/* The length in bytes of the longest start that fits. */
gsize text_fitting_bytes(const char *text, guint width);

/* A copy that fits, with an ellipsis where it was cut. */
char *text_cut_end(const char *text, guint width);
char *text_cut_start(const char *text, guint width);
