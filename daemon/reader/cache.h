/* daemon/reader/cache.h
 *
 * Functions that earlier sessions worked out, in the user's own cache folder. Each image has a
 * file of entries, named for the image's identity and perfd's own. Readers read it; workers append.
 */
#pragma once

#include <stdbool.h>

#include "analyze/function.h"

/* An encoded Function behind an index of its ranges. The pointers lead into the entry's bytes. */
typedef struct {
	ElfVaddr entry;
	const ElfRange *ranges;
	guint range_count;
	const guint8 *encoded;
	gsize encoded_bytes;
	gsize size_bytes; /* Of it all. */
} CacheEntry;

GBytes *cache_entry_pack(const Function *function);
/* False unless the bytes begin with a whole entry. */
bool cache_entry_unpack(CacheEntry *entry, const void *bytes, gsize size_bytes);
/* NULL if it is damaged. */
Function *cache_entry_decode(const CacheEntry *entry);

char *cache_key(const char *image_identity);
/* The entries, one after the other; empty if there are none. */
GBytes *cache_load(const char *key);
/* A failure only costs a later session time, so none is reported. */
void cache_append(const char *key, const GByteArray *entries);
/* Deletes the files that were written longest ago, until the rest are within the limit. */
void cache_trim(void);
