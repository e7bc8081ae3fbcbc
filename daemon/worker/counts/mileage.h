/* daemon/worker/counts/mileage.h
 *
 * Turns what the odometers read in each thread's samples into evidence. Registers and stack bytes
 * go no further than here: only sums of distances, trips and times reach the ledger.
 */
#pragma once

#include "analyze/counts/odometers/odometers.h"
#include "daemon/protocol.h"
#include "daemon/worker/counts/ledger.h"

typedef struct {
	Place place;
	Odometers *odometers; /* NULL if it has none. */
	FrameState state;
} MileageFrame;

#define MILEAGE_FRAMES 8

typedef struct Mileage Mileage;

/* Borrows the ledger. */
Mileage *mileage_create(Ledger *ledger);
void mileage_destroy(Mileage *mileage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mileage, mileage_destroy)

/* Takes every time sample, with up to MILEAGE_FRAMES of its frames, the innermost first. Fills in
 * their arguments. */
void mileage_take(Mileage *mileage, const SampleRecord *sample, MileageFrame *frames, guint count);

/* Brings the ledger's rates up to date. */
void mileage_settle(Mileage *mileage);
