/* daemon/worker/bursts/meter.h
 *
 * Reads a loop's counter where the loop is entered and where it is left, so that two hits give
 * the trips of a run, however many they are and whatever ends them.
 */
#pragma once

#include "analyze/function.h"
#include "daemon/burst_protocol.h"

#define METER_MAX_EXITS 2

typedef struct Meter Meter;

typedef struct {
	guint entry_block;
	ElfVaddr entry; /* An instruction in that block. */
	guint exit_count;
	ElfVaddr exits[METER_MAX_EXITS];
	guint stack_bytes; /* What the hits must carry. */
	/* How far a reading may be off, where edges before and after the counter's step lead to the
	 * same exit. */
	double doubt_trips;
} MeterPoints;

/* NULL unless the loop has a counter, one way in and few ways out. */
Meter *meter_create(const Function *code, guint loop);
void meter_destroy(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_destroy)

const MeterPoints *meter_points(const Meter *meter);

/* The executions of the header between two hits; 0 if the readings do not fit together. */
double meter_read(const Meter *meter, const BurstHit *entered, guint exit, const BurstHit *left);
