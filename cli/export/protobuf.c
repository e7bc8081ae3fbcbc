#include "cli/export/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
};

void protobuf_append_varint(GString *out, guint64 value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(out, (char)(value | 0x80));
	g_string_append_c(out, (char)value);
}

void protobuf_put_number(GString *out, guint field, guint64 value)
{
	if (value == 0)
		return;
	protobuf_append_varint(out, field << 3 | WIRE_VARINT);
	protobuf_append_varint(out, value);
}

void protobuf_put_bytes(GString *out, guint field, const char *bytes, gsize size_bytes)
{
	protobuf_append_varint(out, field << 3 | WIRE_SIZED);
	protobuf_append_varint(out, size_bytes);
	g_string_append_len(out, bytes, (gssize)size_bytes);
}

void protobuf_put_part(GString *out, guint field, GString *part)
{
	protobuf_put_bytes(out, field, part->str, part->len);
	g_string_truncate(part, 0);
}
