/* symbolize/debuginfod.h
 *
 * Asks the debuginfod servers that the user named in DEBUGINFOD_URLS for a debug file. The client
 * library brings some thirty others with it, so it is loaded only then.
 */
#pragma once

#include "symbolize/elf_file.h"
#include "symbolize/image.h"

bool debuginfod_is_wanted(void);

/* A DebugFetch's `download`. It gives up within about a second of the deadline. */
int debuginfod_download(void *context, const char *build_id, gint64 deadline_us);

ElfFile *debuginfod_fetch(const DebugFetch *fetch, const char *build_id, GError **error);
