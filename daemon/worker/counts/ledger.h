/* daemon/worker/counts/ledger.h
 *
 * Sums the evidence for counts, and hands it to the profile. Past a limit on rows, evidence with a
 * new key is dropped.
 */
#pragma once

#include "store/writer.h"

typedef struct Ledger Ledger;

Ledger *ledger_create(void);
void ledger_destroy(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_destroy)

/* One observation: y for x, as the key's kind explains. */
void ledger_add(Ledger *ledger, EvidenceKey key, double x, double y);
void ledger_add_sums(Ledger *ledger, EvidenceKey key, const EvidenceSums *sums);
/* For evidence that may have to be withdrawn: these sums replace the key's. */
void ledger_set(Ledger *ledger, EvidenceKey key, const EvidenceSums *sums);

/* Evidence: the whole session's. */
const GArray *ledger_rows(const Ledger *ledger);

/* Hands the writer the rows that have changed since the last time. */
void ledger_flush(Ledger *ledger, ProfileWriter *writer);
