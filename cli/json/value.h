/* cli/json/value.h
 *
 * The JSON forms of perfd's values. Each function returns a new reference, never NULL.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "base/address.h"

/* The version of the JSON documents, their `schema` member. */
#define JSON_SCHEMA 1

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Any bytes, with U+FFFD for those that are not UTF-8; null for NULL. */
json_t *json_from_bytes(const char *bytes);
/* "0x…" */
json_t *json_from_address(ElfVaddr address);
/* Null for 0, which is no line, and no id. */
json_t *json_from_nonzero(guint64 number);

/* Writes a document to standard output, in ASCII, so that no terminal obeys any of it. Drops
 * the reference. */
void json_print_new(json_t *document);
/* Appends the same text, on one line. */
void json_append_compact(GString *text, const json_t *value);
