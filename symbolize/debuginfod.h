/* symbolize/debuginfod.h
 *
 * Asks the debuginfod servers that the user named in DEBUGINFOD_URLS for a debug file. The client
 * library brings some thirty others with it, so it is loaded only then.
 */
#pragma once

#include "symbolize/elf_file.h"

bool debuginfod_is_wanted(void);

/* Gives up within about a second of the deadline, which is in g_get_monotonic_time's terms. */
ElfFile *debuginfod_fetch(const char *build_id, gint64 deadline_us, GError **error);
