/* daemon/exact/import.h
 *
 * Turns callgrind's counts into a profile's rows: a sample for each instruction executed.
 */
#pragma once

#include "store/callgrind.h"
#include "store/writer.h"

typedef struct Import Import;

/* Borrows both. It adds to the session's count of samples. */
Import *import_create(ProfileWriter *writer, SessionRow *session);
void import_destroy(Import *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Import, import_destroy)

/* A CallgrindHandler, whose context is the Import. */
void import_take(const CallgrindCount *count, void *context);

/* Reads the modules, and writes their functions and sites. */
void import_finish(Import *import);
