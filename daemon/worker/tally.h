/* daemon/worker/tally.h
 *
 * Sums samples by event, thread, site and caller between commits, and keeps the list of threads.
 */
#pragma once

#include "daemon/protocol.h"
#include "store/writer.h"

typedef struct Tally Tally;

/* Borrows the writer. */
Tally *tally_create(ProfileWriter *writer);
void tally_destroy(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_destroy)

/* False if the sample would need a new row, and rows with stacks have reached their limit. */
bool tally_has_room(Tally *tally, const SampleRecord *sample, guint site, guint caller);
void tally_add(Tally *tally, const SampleRecord *sample, guint site, guint caller);

/* Hands the writer what has been added since the last time. */
void tally_flush(Tally *tally);
