/* daemon/events/sampler.h
 *
 * The events that all sessions share, so that their costs do not add up. It samples the processes
 * that it is told to follow, and their children, and hands on their records in order.
 */
#pragma once

#include "daemon/events/unwind_tables.h"

typedef struct Sampler Sampler;

typedef struct {
	RecordHandler *on_record;
	void (*on_drained)(void *context);
	void *context;
} SamplerListener;

Sampler *sampler_create(SamplerListener listener, GError **error);
void sampler_destroy(Sampler *sampler);

/* How a wish would be met here. */
bool sampler_plan(Sampler *sampler, const SamplingWish *wish, Sampling *sampling, GError **error);

/* Samples at these rates, by the SOURCE_ that stands for time. At 0 a source is closed, and with
 * all closed no process is followed any more. */
bool sampler_set_rates(Sampler *sampler, const double rates_hz[SOURCE_COUNT], GError **error);
double sampler_rate_hz(const Sampler *sampler, guint source);

/* Hands on all that has happened so far. The main loop also does, ten times a second. */
void sampler_drain(Sampler *sampler);

Program *sampler_program(Sampler *sampler);
UnwindTables *sampler_unwind_tables(Sampler *sampler);
