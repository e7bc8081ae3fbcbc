/* The loops as CSV (RFC 4180). The cells are the members of the loops' JSON. */
#include "base/text.h"
#include "cli/export/export.h"
#include "cli/json/parts.h"

/* A member, and the member within it if it is an object. */
static const struct {
	const char *title;
	const char *member;
	const char *part;
} columns[] = {
	{ "id", "id", NULL },
	{ "parent", "parent", NULL },
	{ "function", "function", NULL },
	{ "module", "module", NULL },
	{ "address", "address", NULL },
	{ "level", "level", NULL },
	{ "file", "file", NULL },
	{ "line", "line", NULL },
	{ "first_line", "first_line", NULL },
	{ "last_line", "last_line", NULL },
	{ "self", "self", NULL },
	{ "nest", "nest", NULL },
	{ "total", "total", NULL },
	{ "iterations", "iterations", "value" },
	{ "iterations_error", "iterations", "error" },
	{ "iterations_source", "iterations", "source" },
	{ "trips", "trips", "value" },
	{ "cycles_per_iteration", "cycles_per_iteration", "value" },
	{ "predicted_cycles", "paths", "cycles" },
	{ "vectorization", "paths", "vectorization" },
	{ "advice", "advice", "text" },
	{ "advice_gain", "advice", "gain" },
};

/* A spreadsheet takes a cell that starts with one of these for a formula, even in quotes or after
 * spaces. Where `;` is the list separator, a cell may also start after one of those. */
static bool starts_formula(const char *text)
{
	while (g_unichar_isspace(g_utf8_get_char(text)) || *text == '"')
		text = g_utf8_next_char(text);
	return *text && g_utf8_strchr("=+-@＝＋－＠", -1, g_utf8_get_char(text));
}

static void append_text(GString *out, const char *bytes)
{
	g_autofree char *text = text_printable(bytes);

	g_string_append_c(out, '"');
	for (const char *next = text; *next; next++) {
		if ((next == text || next[-1] == ';') && starts_formula(next))
			g_string_append_c(out, '\'');
		if (*next == '"')
			g_string_append_c(out, '"');
		g_string_append_c(out, *next);
	}
	g_string_append_c(out, '"');
}

static void append_cell(GString *out, const json_t *value)
{
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	if (json_is_string(value))
		append_text(out, json_string_value(value));
	else if (json_is_number(value))
		g_string_append(out, g_ascii_formatd(number, sizeof(number), "%.12g",
						     json_number_value(value)));
}

bool export_csv(const ExportRequest *request, GString *out, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) loops = g_ptr_array_copy(request->view->loops, NULL, NULL);

	g_ptr_array_set_size(loops,
			     (gint)view_options_limit(request->options, loops->len, loops->len));

	g_autoptr(json_t) rows = json_from_loops(request->view, loops);
	for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
		g_string_append_printf(out, "%s%s", i ? "," : "", columns[i].title);
	g_string_append(out, "\r\n");
	for (guint row = 0; row < loops->len; row++) {
		const json_t *loop = json_array_get(rows, row);

		for (gsize i = 0; i < G_N_ELEMENTS(columns); i++) {
			g_string_append(out, i ? "," : "");
			append_cell(out,
				    json_find_figure(loop, columns[i].member, columns[i].part));
		}
		g_string_append(out, "\r\n");
	}
	return true;
}
