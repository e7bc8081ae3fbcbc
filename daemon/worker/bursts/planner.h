/* daemon/worker/bursts/planner.h
 *
 * The worker's side of breakpoint bursts. It keeps a few requests with the daemon while any hot
 * loop lacks a count, and turns the hits into evidence. The daemon decides when a burst can be paid
 * for, and takes whichever finds its thread at its loop.
 */
#pragma once

#include "daemon/channel.h"
#include "daemon/worker/counts/counting.h"

typedef struct Planner Planner;

/* Borrows all four. It keeps the session's cost up to date. */
Planner *planner_create(Counting *counting, Resolver *resolver, Channel *daemon,
			SessionRow *session);
void planner_destroy(Planner *planner);

/* `space` is the process's Mappings. */
void planner_take_sample(Planner *planner, const SampleRecord *sample, GArray *space,
			 const Stack *stack);
/* A MESSAGE_HITS. */
void planner_take_report(Planner *planner, const Message *message);
/* A MESSAGE_MEMORY that has its descriptor. */
void planner_take_memory(Planner *planner, Message *message);

/* After each batch of records. */
void planner_advance(Planner *planner);
/* Before each counting_flush. */
void planner_flush(Planner *planner);
