/* daemon/worker/tally.h
 *
 * Sums samples by event, thread and site between commits, and keeps the list of threads.
 */
#pragma once

#include "daemon/protocol.h"
#include "store/writer.h"

typedef struct Tally Tally;

/* Borrows the writer. */
Tally *tally_create(ProfileWriter *writer);
void tally_destroy(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_destroy)

void tally_add(Tally *tally, const SampleRecord *sample, guint site);

/* Hands the sums to the writer, and begins again from nothing. */
void tally_flush(Tally *tally);
