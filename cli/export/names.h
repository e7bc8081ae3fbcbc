/* cli/export/names.h
 *
 * Numbers names from 0, for the formats that spell each out once and then refer to it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Names Names;

Names *names_create(void);
void names_destroy(Names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, names_destroy)

/* Takes any bytes. Gives the number either way, and returns whether the name is new. */
bool names_add(Names *names, const char *bytes, guint *number);
guint names_count(const Names *names);
/* As text_printable gives it. */
const char *names_text(const Names *names, guint number);
