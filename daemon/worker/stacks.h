/* daemon/worker/stacks.h
 *
 * Finishes the stacks that the BPF program could not, and drops the callers that cannot be
 * trusted. A sample whose stack needs a table waits here until it comes.
 */
#pragma once

#include "daemon/worker/unwinder.h"

typedef struct Stacks Stacks;

typedef struct {
	guint end;			       /* Any but STACK_NEEDS_TABLE and STACK_GOES_ON. */
	guint count;			       /* Each of these is within a mapping. */
	ProcessAddr callers[MAX_STACK_FRAMES]; /* The innermost first. */
} Stack;

/* `space` is the process's Mappings when the sample was taken. */
typedef void StackHandler(const SampleRecord *sample, GArray *space, const Stack *stack,
			  void *context);

/* Borrows the first three. */
Stacks *stacks_create(const Files *files, ReaderLink *reader, Channel *daemon,
		      StackHandler *handler, void *context);
void stacks_destroy(Stacks *stacks);

/* The handler gets each sample once, now or later. */
void stacks_take(Stacks *stacks, const SampleRecord *sample, GArray *space);

/* Hands on, with their stacks cut, the samples that have waited too long, or `all` of them. */
void stacks_expire(Stacks *stacks, bool all);

Unwinder *stacks_unwinder(Stacks *stacks);
