/* cli/export/protobuf.h
 *
 * Writes the two kinds of field of the Protocol Buffers wire format that pprof needs.
 */
#pragma once

#include <glib.h>

/* One element of a packed list. */
void protobuf_append_varint(GString *out, guint64 value);

/* Leaves out 0, which is every number's default. */
void protobuf_put_number(GString *out, guint field, guint64 value);
void protobuf_put_bytes(GString *out, guint field, const char *bytes, gsize size_bytes);
/* A message or a packed list. It is left empty, for the next one. */
void protobuf_put_part(GString *out, guint field, GString *part);
