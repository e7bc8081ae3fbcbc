/* daemon/worker/counts/places.h
 *
 * Keeps the functions that the reader has described, and which of their blocks each site is in.
 */
#pragma once

#include "analyze/counts/census.h"
#include "store/rows.h"

typedef struct Places Places;

Places *places_create(void);
void places_destroy(Places *places);

/* Takes the Function. */
void places_add_function(Places *places, guint id, Function *function);
void places_add_site(Places *places, guint id, const SiteRow *site);

Place places_find(const Places *places, guint site);
