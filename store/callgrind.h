/* store/callgrind.h
 *
 * Reads how often each instruction ran from the files that callgrind wrote with CALLGRIND_OPTIONS.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"

/* A child would count again what its parent ran before the fork, had that not been written out. */
#define CALLGRIND_OPTIONS                                                                          \
	"--tool=callgrind", "--dump-instr=yes", "--dump-line=no", "--compress-pos=no",             \
		"--compress-strings=no", "--skip-plt=no", "--separate-threads=yes",                \
		"--trace-children=yes", "--dump-before=fork", "--vgdb=no"

typedef struct {
	guint pid;
	guint thread;	    /* Valgrind's number for it, from 1. */
	const char *module; /* A path; NULL for code outside any file's text, as a PLT is. */
	ElfVaddr address;
	guint64 count;
} CallgrindCount;

/* One instruction may come several times; its counts add up. */
typedef void CallgrindHandler(const CallgrindCount *count, void *context);

/* Reads all the files of one run, given as paths. */
bool callgrind_read(const GPtrArray *paths, CallgrindHandler *handler, void *context,
		    GError **error);
