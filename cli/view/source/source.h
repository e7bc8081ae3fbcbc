/* cli/view/source/source.h
 *
 * Source text, which no profile holds. It is read when it is shown, with the user's own rights,
 * from paths that came from someone else's binary.
 */
#pragma once

#include "store/rows.h"

#define SOURCE_MAX_BYTES ((gsize)64 << 20)

typedef struct Sources Sources;
typedef struct SourceFile SourceFile;

Sources *sources_create(void);
void sources_destroy(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_destroy)

/* Takes `OLD=NEW`: files under the folder OLD are sought under NEW. False if it has no `=`. */
bool sources_add_map(Sources *sources, const char *mapping);

/* Never NULL, and lives as long as `sources`. One that cannot be read has no lines. */
const SourceFile *sources_find(Sources *sources, const char *path);

/* Where it was sought, after the maps. */
const char *source_file_path(const SourceFile *file);
bool source_file_is_readable(const SourceFile *file);
guint source_file_line_count(const SourceFile *file);
/* The bytes of a line, counted from 1, without its line end; NULL if there is no such line. */
const char *source_file_line(const SourceFile *file, guint line);

/* Why the text is missing, or may not be what the module was built from; or NULL. */
char *source_file_note(const SourceFile *file, const ModuleRow *module);
