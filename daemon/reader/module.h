/* daemon/reader/module.h
 *
 * One image as a reader holds it. It remembers which functions it has told of, and takes others
 * from the cache before it works them out.
 */
#pragma once

#include "base/fd.h"
#include "daemon/reader/fetcher.h"
#include "store/rows.h"
#include "symbolize/spill.h"

typedef struct ReadModule ReadModule;

typedef struct {
	ModuleKind kind;
	const char *path;
	Fd root; /* Both are borrowed, and may be -1. */
	Fd file;
	guint64 size_bytes;
	guint64 modified_ns;
	/* In MODULE_ANONYMOUS, the path is a perf map's, the file is the job's memory, and the time
	 * is that of the job's start. */
	guint32 uid;
	Fetcher *fetcher; /* Or NULL. */
	Spill *spill;
} ModuleSource;

/* Never fails: a module that cannot be read has no functions, and a note that says why. */
ReadModule *read_module_create(const ModuleSource *source);
void read_module_destroy(ReadModule *module);

/* A floating GVariant of ANSWER_TYPE. */
GVariant *read_module_answer(ReadModule *module, const ModuleSource *source, const guint64 *offsets,
			     gsize count);

/* UnwindRows: with no offsets the compiler's, else those derived for the functions there. */
GArray *read_module_unwind(ReadModule *module, const ModuleSource *source, const guint64 *offsets,
			   gsize count);
