/* symbolize/cursor.h
 *
 * Reads little-endian values from untrusted bytes. A read past the end gives zero and marks the
 * cursor as failed, so a parser can check once, after a group of reads.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
	const guint8 *data;
	gsize size_bytes;
} Bytes;

typedef struct {
	const guint8 *at;
	const guint8 *end;
	bool failed;
} Cursor;

/* Empty unless the whole slice lies within the bytes. */
static inline Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size_bytes)
{
	if (!bytes.data || offset > bytes.size_bytes || size_bytes > bytes.size_bytes - offset)
		return (Bytes){ 0 };
	return (Bytes){ bytes.data + offset, size_bytes };
}

static inline Bytes bytes_from(Bytes bytes, uint64_t offset)
{
	return bytes_slice(bytes, offset, bytes.size_bytes - offset);
}

static inline Cursor cursor_at(Bytes bytes, uint64_t offset)
{
	if (!bytes.data || offset > bytes.size_bytes)
		return (Cursor){ .failed = true };
	return (Cursor){ bytes.data + offset, bytes.data + bytes.size_bytes, false };
}

static inline gsize cursor_left(const Cursor *cursor)
{
	return (uintptr_t)cursor->end - (uintptr_t)cursor->at;
}

static inline void cursor_fail(Cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

static inline Bytes cursor_take(Cursor *cursor, uint64_t size_bytes)
{
	Bytes taken = { cursor->at, size_bytes };

	if (!cursor->at || size_bytes > cursor_left(cursor)) {
		cursor_fail(cursor);
		return (Bytes){ 0 };
	}
	cursor->at += size_bytes;
	return taken;
}

static inline uint64_t cursor_uint(Cursor *cursor, uint64_t size_bytes)
{
	Bytes bytes = cursor_take(cursor, size_bytes);
	uint64_t value = 0;

	if (bytes.data)
		memcpy(&value, bytes.data, MIN(size_bytes, sizeof(value)));
	return GUINT64_FROM_LE(value);
}

static inline uint64_t cursor_leb(Cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (guint shift = 0; cursor->at != cursor->end && shift < 64; shift += 7) {
		guint8 byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_uleb(Cursor *cursor)
{
	return cursor_leb(cursor, false);
}

/* In two's complement, so that adding it wraps instead of overflowing. */
static inline uint64_t cursor_sleb(Cursor *cursor)
{
	return cursor_leb(cursor, true);
}

/* NULL if the string does not end within the bytes. */
static inline const char *cursor_string(Cursor *cursor)
{
	const guint8 *nul = cursor->at ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;

	if (!nul) {
		cursor_fail(cursor);
		return NULL;
	}
	return (const char *)cursor_take(cursor, nul - cursor->at + 1).data;
}

static inline const char *bytes_string(Bytes bytes, uint64_t offset)
{
	Cursor cursor = cursor_at(bytes, offset);

	return cursor_string(&cursor);
}
