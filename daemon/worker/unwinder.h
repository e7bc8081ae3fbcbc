/* daemon/worker/unwinder.h
 *
 * Walks a copy of a stack, as the BPF program walks the stack itself. It gets the tables that it
 * lacks from the reader, and passes them on to the daemon, so that the program needs no copy the
 * next time.
 */
#pragma once

#include "daemon/worker/reader_link.h"

typedef struct Unwinder Unwinder;

typedef struct {
	const guint8 *bytes;
	ProcessAddr start;
	gsize size_bytes;
	const guint8 *pieces; /* Further parts of the stack, as StackPieces. */
	gsize pieces_bytes;
} StackCopy;

/* Borrows the first three. `on_table` is called whenever an answer has come from the reader. */
Unwinder *unwinder_create(const Files *files, ReaderLink *reader, Channel *daemon,
			  void (*on_table)(void *context), void *context);
void unwinder_destroy(Unwinder *unwinder);

/* A sample's own frame, and the top of its stack. It must have registers. */
UnwindState unwinder_first_frame(const SampleRecord *sample);
StackCopy unwinder_stack_top(const SampleRecord *sample);
/* The copy that follows the state within a sample that needs a table. */
StackCopy unwinder_stack_rest(const SampleRecord *sample, const UnwindState *state);

/* Moves the state to the caller and returns STACK_GOES_ON, or says how the stack ends. With
 * STACK_NEEDS_TABLE, the table has been asked for. Sets `guessed` if the step rests on a guess.
 * `space` is the process's Mappings. */
int unwinder_step(Unwinder *unwinder, const GArray *space, StackCopy stack, UnwindState *state,
		  bool *guessed);
