#include "base/text.h"

#include <stdbool.h>

#define ELLIPSIS "…"

static bool is_control(gunichar c)
{
	bool bidirectional = c == 0x061c || c == 0x200e || c == 0x200f ||
			     (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

	return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029 || bidirectional;
}

char *text_printable(const char *bytes)
{
	GString *text = g_string_sized_new(strlen(bytes));

	while (*bytes) {
		if (*bytes >= ' ' && *bytes <= '~') {
			g_string_append_c(text, *bytes++);
			continue;
		}
		gunichar c = g_utf8_get_char_validated(bytes, -1);

		if (!g_unichar_validate(c) || (c < 0x80 && is_control(c))) {
			g_string_append_printf(text, "\\x%02x", (guchar)*bytes++);
			continue;
		}
		if (is_control(c))
			g_string_append_printf(text, "\\u%04x", c);
		else
			g_string_append_unichar(text, c);
		bytes = g_utf8_next_char(bytes);
	}
	return g_string_free(text, FALSE);
}

static guint character_width(const char *text)
{
	gunichar c = g_utf8_get_char(text);

	if (c < 0x80)
		return 1;
	if (g_unichar_iszerowidth(c))
		return 0;
	return g_unichar_iswide(c) ? 2 : 1;
}

guint text_width(const char *text)
{
	guint width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

gsize text_fitting_bytes(const char *text, guint width)
{
	const char *end = text;

	for (; *end && character_width(end) <= width; end = g_utf8_next_char(end))
		width -= character_width(end);
	return end - text;
}

char *text_cut_end(const char *text, guint width)
{
	if (text[text_fitting_bytes(text, width)] == '\0')
		return g_strdup(text);
	if (width == 0)
		return g_strdup("");
	return g_strdup_printf("%.*s" ELLIPSIS, (int)text_fitting_bytes(text, width - 1), text);
}

char *text_cut_start(const char *text, guint width)
{
	guint remaining = text_width(text);

	if (remaining <= width)
		return g_strdup(text);
	if (width == 0)
		return g_strdup("");
	for (; remaining >= width; text = g_utf8_next_char(text))
		remaining -= character_width(text);
	return g_strconcat(ELLIPSIS, text, NULL);
}
