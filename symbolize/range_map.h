/* symbolize/range_map.h
 *
 * Maps addresses to numbers, from ranges that may overlap or nest. Where they do, the range that
 * was added last wins. The first look-up after an addition sorts, in O(n log n).
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define RANGE_MAP_NONE G_MAXUINT

typedef struct RangeMap RangeMap;

RangeMap *range_map_create(void);
void range_map_destroy(RangeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RangeMap, range_map_destroy)

/* The end is excluded; an empty range is ignored. */
void range_map_add(RangeMap *map, uint64_t start, uint64_t end, guint value);

/* The value at an address, or RANGE_MAP_NONE. Lowers `*limit`, if given, to the next address at
 * which the answer may differ. */
guint range_map_find(RangeMap *map, uint64_t address, uint64_t *limit);
