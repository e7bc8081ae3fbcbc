/* daemon/events/cpu_events.h
 *
 * One source of samples, as an event on each CPU that runs the BPF program. Events on threads
 * would restart a timer at each context switch, and miss threads shorter than a period.
 */
#pragma once

#include "daemon/events/program.h"
#include "daemon/events/ring_set.h"

/* Of the timer. They serve only where samples have registers. */
#ifdef __x86_64__
#define ECHOES_PER_SAMPLE 0.25
#else
#define ECHOES_PER_SAMPLE 0.0
#endif

typedef struct CpuEvents CpuEvents;

typedef struct {
	guint source;
	guint precise_ip;
	double cost_ns;	    /* Of a sample. */
	guint64 period;	    /* In the source's own unit. */
	RingSet *side_band; /* Of the same CPUs. The kernel tells of throttling there. */
} CpuEventsOptions;

CpuEvents *cpu_events_create(Program *program, const GArray *cpus, CpuEventsOptions options,
			     GError **error);
void cpu_events_destroy(CpuEvents *events);

void cpu_events_set_period(CpuEvents *events, guint64 period);

/* Call it at each tick. It varies the periods, so that no job stays in step with them, and
 * adds the RECORD_STARVATIONs that are due. */
void cpu_events_tick(CpuEvents *events, Timeline *timeline);

/* Takes any record of the side band. */
void cpu_events_take_record(CpuEvents *events, const struct perf_event_header *record);

/* Fills in a sample's kind of core, and scales its weight if its event counts part of the time. */
void cpu_events_finish_sample(const CpuEvents *events, SampleRecord *sample);
