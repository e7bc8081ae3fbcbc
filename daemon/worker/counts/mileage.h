/* daemon/worker/counts/mileage.h
 *
 * Turns each thread's successive sightings of a loop into its rate. Registers and stack bytes go no
 * further than here: only sums of distances, trips and times reach the ledger.
 */
#pragma once

#include "daemon/worker/counts/lists.h"
#include "daemon/worker/counts/spotter.h"

typedef struct Mileage Mileage;

/* Borrows both. */
Mileage *mileage_create(Ledger *ledger, Lists *lists);
void mileage_destroy(Mileage *mileage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mileage, mileage_destroy)

/* Takes every time sample, with up to MILEAGE_FRAMES of its frames, the innermost first. Fills in
 * their arguments. */
void mileage_take(Mileage *mileage, const SampleRecord *sample, MileageFrame *frames, guint count);

/* How fast a loop's odometer turns; the error is infinite if that is not known. An uneven one's
 * rate is not in iterations, so it is found only here. So is that of a counter which `is_carried`
 * from run to run, for the time of the loop around its own. */
PairRate mileage_find_rate(const Mileage *mileage, BlockId header, bool is_carried);

/* Brings the ledger's rates up to date. The census has had the same samples. */
void mileage_settle(Mileage *mileage, const Census *census);
