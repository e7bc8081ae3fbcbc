#include "cli/json/value.h"

#include <inttypes.h>
#include <stdio.h>

json_t *json_from_bytes(const char *bytes)
{
	if (!bytes)
		return json_null();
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

void json_print(const json_t *document)
{
	/* A failed write stays in the stream's error flag, which main checks. */
	json_dumpf(document, stdout, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	putchar('\n');
}

static int append_text(const char *buffer, size_t size, void *text)
{
	g_string_append_len(text, buffer, (gssize)size);
	return 0;
}

void json_append_compact(GString *text, const json_t *value)
{
	json_dump_callback(value, append_text, text,
			   JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

void json_print_new(json_t *document)
{
	json_print(document);
	json_decref(document);
}
