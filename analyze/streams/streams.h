/* analyze/streams/streams.h
 *
 * How the addresses of one path of a loop move from one iteration to the next.
 *
 * Each address is worked out as a sum of a constant and multiples of unknown values, following
 * registers and the memory cells that hold counters and pointers. Accesses that differ only in
 * the constant form a stream. Different streams are taken not to overlap, and 32-bit counters
 * not to wrap.
 */
#pragma once

#include "analyze/instruction.h"

typedef enum {
	STEP_CONSTANT,	/* step_bytes each iteration, which may be 0 */
	STEP_INVARIANT, /* the same each iteration, but known only at run time */
	STEP_UNKNOWN,
	STEP_INDIRECT, /* depends on data loaded in the loop, or is a gather or scatter */
} StepKind;

typedef struct {
	StepKind kind;
	gint64 step_bytes; /* 0 unless STEP_CONSTANT */
} Stream;

/* One memory operand that is read or written: not that of a LEA, NOP or prefetch. */
typedef struct {
	guint instruction; /* index in the path */
	guint operand;	   /* index in the instruction */
	guint stream;
	gint64 offset_bytes; /* against the other accesses of its stream */
	guint size_bytes;
	bool loads, stores;
	bool is_implicit; /* the stack slot of a push, pop, call or return; a string operand */

	/* For a load: the access that last stored any of its bytes, or -1. */
	gint source;
	guint source_distance; /* how many iterations earlier */
	bool source_covers;    /* that store wrote all of the load's bytes */
} MemoryAccess;

typedef struct {
	Stream *streams;
	guint stream_count;
	MemoryAccess *accesses; /* in the order of the path */
	guint access_count;
} Streams;

Streams *streams_create(const Instruction *instructions, guint count);
void streams_destroy(Streams *streams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Streams, streams_destroy)
