/* daemon/events/cpu_events.h
 *
 * One source of samples, as an event on each CPU that runs the BPF program. Events on threads
 * would restart a timer at each context switch, and miss threads shorter than a period.
 */
#pragma once

#include "daemon/events/program.h"

typedef struct CpuEvents CpuEvents;

typedef struct {
	guint source;
	guint precise_ip;
	guint64 period; /* In the source's own unit. */
} CpuEventsOptions;

CpuEvents *cpu_events_create(Program *program, const GArray *cpus, CpuEventsOptions options,
			     GError **error);
void cpu_events_destroy(CpuEvents *events);

void cpu_events_set_period(CpuEvents *events, guint64 period);

/* Varies the periods, so that no job stays in step with them. Call it ten times a second. */
void cpu_events_jitter(CpuEvents *events);

/* What a sample's weight is multiplied by, where the PMU is shared and counts part of the time. */
double cpu_events_scale(const CpuEvents *events, guint cpu);
