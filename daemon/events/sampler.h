/* daemon/events/sampler.h
 *
 * The daemon's one source of records. It takes the best way of sampling that it has the rights
 * for, turns a budget into a rate, and drains the way at each tick. Waking costs more than
 * a hundred samples do, so ticks come twice a second, and ten times only on request.
 */
#pragma once

#include "daemon/events/way.h"

typedef struct Sampler Sampler;

/* `on_drained` is called after each run of records. */
Sampler *sampler_create(void (*on_drained)(void *context), void *context);
void sampler_destroy(Sampler *sampler);

/* Fills in how a wish would be met here: all of the subscriber but its callback. */
bool sampler_plan(Sampler *sampler, const SamplingWish *wish, Subscriber *subscriber,
		  GError **error);

/* A subscriber leaves even if joining failed. */
bool sampler_join(Sampler *sampler, Subscriber *subscriber, GError **error);
void sampler_leave(Sampler *sampler, Subscriber *subscriber);

/* Hands on all that has happened so far. */
void sampler_drain(Sampler *sampler);

/* The next tick will come within a tenth of a second of the last. */
void sampler_hurry(Sampler *sampler);

Way *sampler_way(const Sampler *sampler);
