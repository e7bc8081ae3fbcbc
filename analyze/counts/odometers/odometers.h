/* analyze/counts/odometers/odometers.h
 *
 * Reads the loops of one function from a frame of a sample: where their counters stand, how many
 * trips the current runs have, and which way their guards go. The work for each instruction is
 * done once, when the first sample comes there.
 */
#pragma once

#include "analyze/counts/census.h"
#include "analyze/counts/odometers/chain.h"
#include "analyze/counts/odometers/uneven.h"

#define READING_COUNTERS 3
#define READING_LOOPS 6
#define READING_GUARDS 32

typedef struct {
	Number position;
	Number step;
} CounterReading;

typedef enum {
	ODOMETER_NONE,
	ODOMETER_COUNTERS,
	/* They go on from run to run, so two readings may hold time of the loop around it. */
	ODOMETER_RESUMING,
	ODOMETER_CHAIN,	 /* The first position is a list's cursor, and has no step. */
	ODOMETER_UNEVEN, /* Its step is only a direction, so a distance is not in iterations. */
} OdometerKind;

typedef struct {
	guint header; /* A block. */
	bool has_calls;
	bool may_carry;	 /* The first counter may go on through the runs of the next loop outwards.
			  */
	bool is_scouted; /* Nothing is known of what its odometer does between runs. */
	OdometerKind kind;
	CounterReading counters[READING_COUNTERS];
	Links links;
	/* Hashes of what stays the same during a run. A slot may yet change through a pointer. */
	guint64 fixed_registers;
	guint64 fixed_slots;
	/* Of this run; in a triangular nest, of all runs within that of the outer loop. */
	double trips; /* 0 if unknown. */
	double trips_variance;
	double row_size; /* In such a nest, this run's own trips over those; or 0. */
} LoopReading;

/* A block that only one branch leads to, and for what share of the run's iterations it does. */
typedef struct {
	guint block;
	bool is_header;
	double share;
} WayReading;

typedef struct {
	guint block;
	guint goes_to;
	guint avoids;
	/* Outside loops, a call that goes the other way may be too quick to be seen. So there the
	 * guard is trusted only while it compares the same numbers as when it was first read. */
	bool trusted;
	/* Where it compares counters, as at the edge of a triangle. */
	guint way_count;
	WayReading ways[2];
} GuardReading;

typedef struct {
	guint loop_count;
	guint guard_count;
	LoopReading loops[READING_LOOPS]; /* The innermost first. */
	GuardReading guards[READING_GUARDS];
	Number arguments[ARGUMENT_COUNT]; /* In a caller's frame, those of the call. */
} FrameReading;

typedef struct Odometers Odometers;

/* Borrows the Function. NULL if its data flow cannot be followed. */
Odometers *odometers_create(const Function *code);
void odometers_destroy(Odometers *odometers);

/* A bit for each register that neither the function nor a callee changes. */
guint32 odometers_untouched_registers(const Odometers *odometers);

OdometerKind odometers_kind(const Odometers *odometers, guint loop);
Uneven odometers_uneven(const Odometers *odometers, guint loop);
/* Gives one to a loop that has no odometer. */
void odometers_adopt(Odometers *odometers, guint loop, Uneven uneven);

/* `place` is the instruction that is about to run, or in a caller's frame a byte of the call. */
void odometers_read(Odometers *odometers, Place place, bool in_caller, const FrameState *frame,
		    FrameReading *reading);

/* The iterations between two readings of one run, which is negative if it went backwards. False
 * if they have no counter in common, or it has not moved by whole steps. */
bool odometers_distance(const LoopReading *before, const LoopReading *after, gint64 *iterations);
/* Whether a counter is behind where it was, in whatever run. */
bool odometers_turned(const LoopReading *before, const LoopReading *after);

static inline guint64 odometers_hash(guint64 hash, guint64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}
