/* symbolize/root.h
 *
 * Reaches files by the names that a hostile image gives for them. No path or link leads out of the
 * target's root, and nothing but a regular file is ever opened for reading.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With `root_fd` at -1, paths are our own. Returns a descriptor, or -1 with errno set. */
int root_open_file(int root_fd, const char *path);

/* The contents of a file, or NULL if it is larger or was written later than these limits. */
GBytes *root_read_file(int root_fd, const char *path, gsize limit_bytes, guint64 limit_ns);

/* The path without `.`, doubled slashes and, unless a link makes them matter, `..`. */
char *root_tidy_path(int root_fd, const char *path);

/* Whatever the path names, with the flags of open(2). */
int root_open(int root_fd, const char *path, int flags);
