/* cli/json/writer.h
 *
 * JSON values as ASCII text, the same as jansson's. Its own writer formats a pointer for each
 * object and calls back for each comma, and takes several times as long.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
	bool is_indented;  /* By one space for each level; otherwise there is no space at all. */
	guint real_digits; /* Significant ones, from 1 to 15. */
	bool escapes_less; /* Writes `<` as an escape, so that no text can end an HTML element. */
	FILE *stream;	   /* If set, the text is moved here as it grows, and at its end. */
} JsonStyle;

void json_write(GString *text, const json_t *value, const JsonStyle *style);
