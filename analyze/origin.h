/* analyze/origin.h
 *
 * Where code comes from, as its developer would say it: a line of their own, rather than one of
 * the standard library that was inlined there.
 */
#pragma once

#include "analyze/function.h"

/* The part of a source file's path that names it: the last, with its folder if the name is one
 * that every Rust module has. It points into the path. */
const char *origin_file_name(const char *path);

/* Whether a source file came with the system or the compiler. */
bool origin_is_system(const char *path);

/* The Location itself or, if it is in the system's source, the nearest inlined call that is not;
 * the outermost if all are. NULL if that has no file, or for NULL. */
const Location *origin_own_location(const Function *function, const Location *location);

/* The name of the inlined function in whose source that stands; NULL if it stands in the function
 * itself. */
const char *origin_inlined_name(const Function *function, const Location *location);

/* The line of that for an address; 0 and NULL if it is not known. */
guint origin_own_line(const Function *function, ElfVaddr address, const char **file);
