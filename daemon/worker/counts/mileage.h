/* daemon/worker/counts/mileage.h
 *
 * Turns what the odometers read in each thread's samples into evidence. Registers and stack bytes
 * go no further than here: only sums of distances, trips and times reach the ledger.
 */
#pragma once

#include "analyze/counts/odometers/odometers.h"
#include "daemon/protocol.h"
#include "daemon/worker/counts/ledger.h"
#include "daemon/worker/counts/lists.h"
#include "daemon/worker/counts/pairs.h"

typedef struct {
	Place place;
	Odometers *odometers; /* NULL if it has none. */
	FrameState state;
} MileageFrame;

#define MILEAGE_FRAMES 8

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

/* Brings the ledger's rates up to date. The census has had the same samples. `trial_cost` is the
 * share of the job's time that sampling was expected to take. */
void mileage_settle(Mileage *mileage, const Census *census, double trial_cost);
