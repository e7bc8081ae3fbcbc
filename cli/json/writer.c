#include "cli/json/writer.h"

#include <math.h>

#define STREAM_BYTES (64 << 10)

static void append_unit(GString *text, guint unit)
{
	g_string_append(text, "\\u");
	for (gint shift = 12; shift >= 0; shift -= 4)
		g_string_append_c(text, "0123456789ABCDEF"[unit >> shift & 15]);
}

static void append_escape(GString *text, gunichar character)
{
	static const char named[] = "\"\\\b\f\n\r\t";
	const char *found = character && character < 0x80 ? strchr(named, (int)character) : NULL;

	if (found) {
		g_string_append_c(text, '\\');
		g_string_append_c(text, "\"\\bfnrt"[found - named]);
	} else if (character > 0xffff) {
		append_unit(text, 0xd800 + ((character - 0x10000) >> 10));
		append_unit(text, 0xdc00 + (character & 0x3ff));
	} else {
		append_unit(text, character);
	}
}

static bool is_plain(guchar byte, const JsonStyle *style)
{
	return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\' &&
	       (byte != '<' || !style->escapes_less);
}

/* It is valid UTF-8, as all of jansson's are. */
static void append_string(GString *text, const char *string, gsize length, const JsonStyle *style)
{
	const char *end = string + length;

	g_string_append_c(text, '"');
	for (const char *next = string; next < end; next = g_utf8_next_char(next)) {
		const char *first = next;

		while (next < end && is_plain((guchar)*next, style))
			next++;
		g_string_append_len(text, first, next - first);
		if (next == end)
			break;
		append_escape(text, g_utf8_get_char(next));
	}
	g_string_append_c(text, '"');
}

/* The number over 10 to the `decimals`, with no zero at its end but one after the point. */
static void append_decimal(GString *text, gint64 number, guint decimals)
{
	char digits[32];
	char *first = digits + sizeof(digits);
	guint64 rest = number < 0 ? -(guint64)number : (guint64)number;

	for (; decimals > 1 && rest % 10 == 0; decimals--)
		rest /= 10;
	for (guint place = 0; rest > 0 || place <= decimals; place++, rest /= 10) {
		if (place == decimals && decimals > 0)
			*--first = '.';
		*--first = (char)('0' + rest % 10);
	}
	if (number < 0)
		*--first = '-';
	g_string_append_len(text, first, digits + sizeof(digits) - first);
}

static void append_real(GString *text, double real, guint digit_count)
{
	double scaled = round(real * 1e4);
	char digits[32];

	/* Most figures have been rounded to four decimals. */
	if (scaled / 1e4 == real && !signbit(real) && scaled < exp10(digit_count)) {
		append_decimal(text, (gint64)scaled, 4);
		return;
	}
	g_snprintf(digits, sizeof(digits), "%.*g", (int)digit_count, real);

	const char *exponent = strchr(digits, 'e');
	g_string_append_len(text, digits, exponent ? exponent + 1 - digits : -1);
	if (exponent)
		append_decimal(text, g_ascii_strtoll(exponent + 1, NULL, 10), 0);
	else if (!strchr(digits, '.'))
		g_string_append(text, ".0");
}

static void move_to_stream(GString *text, const JsonStyle *style, gsize least_bytes)
{
	if (!style->stream || text->len < least_bytes)
		return;
	/* A failed write stays in the stream's error flag. */
	(void)fwrite(text->str, 1, text->len, style->stream);
	g_string_truncate(text, 0);
}

static void break_line(GString *text, guint depth, const JsonStyle *style)
{
	move_to_stream(text, style, STREAM_BYTES);
	if (!style->is_indented)
		return;
	g_string_append_c(text, '\n');
	for (guint i = 0; i < depth; i++)
		g_string_append_c(text, ' ');
}

static void append_value(GString *text, const json_t *value, guint depth, const JsonStyle *style);

static void append_members(GString *text, json_t *object, guint depth, const JsonStyle *style)
{
	for (void *member = json_object_iter(object); member;) {
		break_line(text, depth + 1, style);
		append_string(text, json_object_iter_key(member), json_object_iter_key_len(member),
			      style);
		g_string_append_c(text, ':');
		if (style->is_indented)
			g_string_append_c(text, ' ');
		append_value(text, json_object_iter_value(member), depth + 1, style);
		member = json_object_iter_next(object, member);
		if (member)
			g_string_append_c(text, ',');
		else
			break_line(text, depth, style);
	}
}

static void append_elements(GString *text, const json_t *array, guint depth, const JsonStyle *style)
{
	for (gsize i = 0, count = json_array_size(array); i < count; i++) {
		break_line(text, depth + 1, style);
		append_value(text, json_array_get(array, i), depth + 1, style);
		if (i + 1 < count)
			g_string_append_c(text, ',');
		else
			break_line(text, depth, style);
	}
}

static void append_value(GString *text, const json_t *value, guint depth, const JsonStyle *style)
{
	switch (json_typeof(value)) {
	case JSON_OBJECT:
		g_string_append_c(text, '{');
		append_members(text, (json_t *)value, depth, style);
		g_string_append_c(text, '}');
		break;
	case JSON_ARRAY:
		g_string_append_c(text, '[');
		append_elements(text, value, depth, style);
		g_string_append_c(text, ']');
		break;
	case JSON_STRING:
		append_string(text, json_string_value(value), json_string_length(value), style);
		break;
	case JSON_INTEGER:
		append_decimal(text, json_integer_value(value), 0);
		break;
	case JSON_REAL:
		append_real(text, json_real_value(value), style->real_digits);
		break;
	default:
		g_string_append(text, json_is_null(value)   ? "null"
				      : json_is_true(value) ? "true"
							    : "false");
	}
}

void json_write(GString *text, const json_t *value, const JsonStyle *style)
{
	append_value(text, value, 0, style);
	move_to_stream(text, style, 0);
}
