/* daemon/worker/counts/spotter.h
 *
 * Reads the loops that one sample is in. What a single sample can show, their trips and the ways
 * that their guards go, it adds to the ledger. Where their odometers stand, it hands on.
 */
#pragma once

#include "analyze/counts/odometers/odometers.h"
#include "daemon/protocol.h"
#include "daemon/worker/counts/ledger.h"
#include "daemon/worker/counts/pairs.h"

typedef struct {
	Place place;
	Odometers *odometers; /* NULL if it has none. */
	FrameState state;
} MileageFrame;

#define MILEAGE_FRAMES 8

#define MAX_SIGHTINGS 12

/* Two samples are taken to be in one run of a loop if nothing that a run leaves alone has changed.
 * Stack memory is the better witness, but a loop may write to it through pointers; so pairs are
 * summed both ways, and the second is used where the first lets restarts through. */
enum {
	BY_REGISTERS,
	BY_STACK_TOO,
	WITNESS_COUNT
};

/* An odometer. They are numbered from 0. */
typedef struct {
	BlockId header;
	OdometerKind kind;
	/* It is that loop's counter, as followed through a run of the loop around it. */
	bool is_carried;
} Dial;

/* A loop that a sample was in. */
typedef struct {
	guint dial;
	LoopReading reading;
	double lightness; /* As a Gap has it. */
	/* Where the sample is in a row of this loop's triangle: that row's size and header. */
	double row_size;
	guint row_header;
	/* A carried counter shows only in its own loop. Elsewhere in the loop around it, which has
	 * that dial, the last reading stands, and has this age. */
	guint outer_dial;
	double age;
	guint64 witnesses[WITNESS_COUNT];
	Stretch stretches[WITNESS_COUNT];
} Sighting;

typedef struct {
	guint count;
	Sighting items[MAX_SIGHTINGS];
} Sightings;

typedef struct Spotter Spotter;

/* Borrows the ledger. */
Spotter *spotter_create(Ledger *ledger);
void spotter_destroy(Spotter *spotter);

/* The frames are the innermost first. Fills in their arguments. */
void spotter_take(Spotter *spotter, const SampleRecord *sample, MileageFrame *frames, guint count,
		  Sightings *sightings);

guint spotter_count_dials(const Spotter *spotter);
Dial spotter_dial(const Spotter *spotter, guint dial);
/* NO_INDEX if it has not been seen. */
gint spotter_find_dial(const Spotter *spotter, BlockId header, bool is_carried);
