/* daemon/worker/history.h
 *
 * Sums the time event's samples over time, for the whole job and for each loop. Only loops that
 * have been hot get a row in the profile, which then holds their past too.
 */
#pragma once

#include "daemon/protocol.h"
#include "daemon/worker/resolver.h"

typedef struct History History;

/* Borrows all three. */
History *history_create(ProfileWriter *writer, const SessionRow *session, Resolver *resolver);
void history_destroy(History *history);

void history_add(History *history, const SampleRecord *sample, guint site);
/* Hands the writer the rows that have changed. */
void history_flush(History *history);
