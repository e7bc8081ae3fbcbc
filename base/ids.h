/* base/ids.h
 *
 * Numbers pairs of integers from 0, in the order in which they are first seen.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Ids Ids;

Ids *ids_create(void);
void ids_destroy(Ids *ids);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ids, ids_destroy)

guint ids_count(const Ids *ids);
/* -1 if the pair has not been seen. */
gint ids_find(const Ids *ids, guint64 first, guint64 second);
/* Gives the pair's number either way, and returns whether the pair is new. */
bool ids_add(Ids *ids, guint64 first, guint64 second, guint *id);
/* The pair will get a new number if it is seen again. */
void ids_forget(Ids *ids, guint64 first, guint64 second);
/* Numbering begins again from 0. */
void ids_clear(Ids *ids);
