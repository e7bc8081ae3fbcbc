#include "cli/json/value.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/json/writer.h"

#define REAL_DIGITS 15

json_t *json_from_bytes(const char *bytes)
{
	if (!bytes)
		return json_null();
	if (g_str_is_ascii(bytes))
		return json_string_nocheck(bytes);
	g_autofree char *text = g_utf8_make_valid(bytes, -1);
	return json_string_nocheck(text);
}

json_t *json_from_address(ElfVaddr address)
{
	return json_sprintf("0x%" PRIx64, address.value);
}

json_t *json_from_nonzero(guint64 number)
{
	return number ? json_integer((json_int_t)number) : json_null();
}

void json_print_new(json_t *document)
{
	g_autoptr(GString) text = g_string_new(NULL);

	/* A failed write stays in the stream's error flag, which main checks. */
	json_write(text, document, &(JsonStyle){ true, REAL_DIGITS, .stream = stdout });
	putchar('\n');
	json_decref(document);
}

void json_append_compact(GString *text, const json_t *value)
{
	json_write(text, value, &(JsonStyle){ .real_digits = REAL_DIGITS });
}
