/* daemon/events/hybrid.h
 *
 * Intel's hybrid processors have performance and efficiency cores, each kind with a PMU and a clock
 * of its own. On any other processor, every core counts as a performance core.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What a hardware event on this CPU must name as its PMU's type; 0 where all cores are alike. */
guint64 hybrid_pmu_type(int cpu);
bool hybrid_is_efficiency_core(int cpu);

/* Runs `visit` with this thread held to one kind of core. False if it may run on no such core. */
bool hybrid_visit(bool efficiency_cores, void (*visit)(void *context), void *context);
