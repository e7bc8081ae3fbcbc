/* cli/view/name.h
 *
 * Shorter forms of function names and paths.
 */
#pragma once

#include <glib.h>

/* The part after the last slash, within the path itself. */
const char *name_of_file(const char *path);

/* The public name of one of the C library's versions of a routine: "exp" for "__exp_fma". */
char *name_of_routine(const char *name);

/* As one would type it: without return type, parameters, template arguments and clone suffix. */
char *name_bare(const char *full_name);

/* Fits a printable name to a width. It gives up, in turn: the parameters, the template arguments
 * and return type, the namespaces from the left, and the end. */
char *name_shorten(const char *full_name, guint width);
