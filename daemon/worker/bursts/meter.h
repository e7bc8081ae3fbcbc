/* daemon/worker/bursts/meter.h
 *
 * Gives the trips of a run for one or two hits, however many they are. A loop with a bound shows
 * them as it is entered. Of any other, the counter or the list's cursor is read where the loop is
 * entered and where it is left.
 */
#pragma once

#include "daemon/worker/bursts/entry.h"
#include "daemon/worker/counts/lists.h"

#define METER_MAX_EXITS 3

typedef struct Meter Meter;

typedef struct {
	Entry entry;
	guint exit_count; /* 0 for a loop with a bound. */
	ElfVaddr exits[METER_MAX_EXITS];
	guint stack_bytes; /* What the hits must carry. */
	/* How far a reading may be off, where edges before and after the counter's step lead to the
	 * same exit. */
	double doubt_trips;
	bool walks_list;
} MeterPoints;

/* NULL unless the loop has a counter or a cursor, one way in, and a bound or few ways out. */
Meter *meter_create(const Function *code, guint loop);
void meter_destroy(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_destroy)

const MeterPoints *meter_points(const Meter *meter);

/* Where a meter that walks a list finds it. */
typedef struct {
	Lists *lists;
	guint pid;
} ListSource;

/* The executions of the header from one hit to the other; 0 if the readings do not fit together.
 * Where there are no exits, `left` may be NULL. */
double meter_read(const Meter *meter, ListSource source, const BurstHit *entered, guint exit,
		  const BurstHit *left);

/* How many steps further on a carried counter starts at one entry than at another; negative if it
 * has gone back, or if the loop has none. */
double meter_read_advance(const Meter *meter, const BurstHit *earlier, const BurstHit *later);

/* Whether the list still links the nodes of two successive hits of the loop's header. */
bool meter_finds_link(const Meter *meter, ListSource source, const BurstHit *first,
		      const BurstHit *second);
