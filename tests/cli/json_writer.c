#include <criterion/criterion.h>
#include <math.h>

#include "cli/json/value.h"
#include "cli/json/writer.h"

static json_t *draw_string(GRand *random)
{
	static const gint32 limits[] = { 0x20, 0x80, 0x80, 0xd800, 0x110000 };
	g_autoptr(GString) text = g_string_new(NULL);

	for (gint left = g_rand_int_range(random, 0, 8); left > 0; left--) {
		gunichar next = g_rand_int_range(random, 0, limits[left % G_N_ELEMENTS(limits)]);

		if (g_unichar_validate(next))
			g_string_append_unichar(text, next);
	}
	return json_stringn(text->str, text->len);
}

static json_t *draw_real(GRand *random)
{
	double real =
		g_rand_double_range(random, -0.2, 1) * exp10(g_rand_int_range(random, -8, 20));

	return json_real(g_rand_boolean(random) ? real : round(real * 1e4) / 1e4);
}

static json_t *draw_value(GRand *random, guint depth)
{
	gint kind = g_rand_int_range(random, 0, depth > 0 ? 6 : 4);

	if (kind == 0)
		return draw_string(random);
	if (kind == 1)
		return json_integer((gint32)g_rand_int(random) /
				    (1 << g_rand_int_range(random, 0, 31)));
	if (kind < 4)
		return draw_real(random);

	json_t *parent = kind == 4 ? json_array() : json_object();
	for (gint left = g_rand_int_range(random, 0, 5); left > 0; left--) {
		g_autoptr(json_t) name = draw_string(random);
		g_autoptr(json_t) child = draw_value(random, depth - 1);

		if (json_is_array(parent))
			json_array_append(parent, child);
		else
			json_object_set(parent, json_string_value(name), child);
	}
	return parent;
}

static void expect_as_jansson(const json_t *value, bool is_indented, guint digits)
{
	g_autoptr(GString) ours = g_string_new(NULL);
	g_autofree char *theirs =
		json_dumps(value, (is_indented ? JSON_INDENT(1) : JSON_COMPACT) |
					  JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits));

	json_write(ours, value, &(JsonStyle){ .is_indented = is_indented, .real_digits = digits });
	cr_expect_str_eq(ours->str, theirs);
}

Test(json_writer, any_value_is_written_as_jansson_writes_it)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(json_t) list = json_pack("[nbbIIff]", 1, 0, (json_int_t)G_MININT64,
					   (json_int_t)G_MAXINT64, 0.0, 1e308);

	for (guint i = 0; i < 2000; i++)
		json_array_append_new(list, draw_value(random, 3));
	expect_as_jansson(list, true, 15);
	expect_as_jansson(list, false, 7);
}

Test(json_writer, text_for_a_page_cannot_end_its_element)
{
	g_autoptr(json_t) value = json_pack("{ss}", "<!--", "</script>");
	g_autoptr(GString) text = g_string_new(NULL);

	json_write(text, value, &(JsonStyle){ .real_digits = 7, .escapes_less = true });
	cr_expect_str_eq(text->str, "{\"\\u003C!--\":\"\\u003C/script>\"}");
}
