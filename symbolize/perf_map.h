/* symbolize/perf_map.h
 *
 * The list in which a compiler at run time names its code: a line `START SIZE NAME` for each
 * function, with hexadecimal numbers. It grows while it is read, and a later line wins an overlap.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"

typedef struct PerfMap PerfMap;

/* What is left of one line. Its addresses are the process's own. */
typedef struct {
	ElfRange range;
	const char *name;
	/* Of a last line without its end. It names only code that has no other name, and is
	 * replaced as soon as the line grows. */
	bool is_unfinished;
} PerfSymbol;

/* Hears of a symbol just before later code takes its place, in whole or in part. */
typedef void PerfSymbolHandler(const PerfSymbol *symbol, void *context);

PerfMap *perf_map_create(PerfSymbolHandler *on_replaced, void *context);
void perf_map_destroy(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_destroy)

/* Reads the lines that are new in the file, or all if it was written afresh. Returns whether
 * there were any. */
bool perf_map_update(PerfMap *map, int fd);
/* Whether lines were left out: those past 256 MiB, or past a million functions. */
bool perf_map_is_cut(const PerfMap *map);

/* NULL if none holds the address. Valid until it is replaced. */
const PerfSymbol *perf_map_find(const PerfMap *map, ElfVaddr address);
