/* daemon/target/rank.h
 *
 * A process's rank in a parallel job, from what its launcher put in its environment.
 */
#pragma once

#include <glib.h>

/* One more than the rank; 0 if it has none. */
guint rank_number_of(guint pid);

/* Fills in %h (the host), %r (this process's rank, or 0), %p (the pid) and %%. */
char *rank_expand_path(const char *pattern, guint pid);
