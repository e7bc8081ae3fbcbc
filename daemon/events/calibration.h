/* daemon/events/calibration.h
 *
 * Finds out by trial whether a source of samples works here, and what one sample costs the job.
 * The cost differs threefold between virtual machines, so it cannot be assumed.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/fd.h"

typedef struct {
	double cost_ns;
	guint precise_ip; /* The highest level at which the event fires. */
} Calibration;

/* How a way of sampling treats an event on this thread. */
typedef struct {
	guint source;
	double clock_hz;
	void (*describe)(struct perf_event_attr *attr, void *context); /* May be NULL. */
	bool (*begin)(Fd event, void *context, GError **error);
	guint (*end)(void *context); /* Returns how many samples came. */
	void *context;
} CalibrationTrial;

/* Samples this thread for some milliseconds, on each kind of core. */
bool calibration_measure(const CalibrationTrial *trial, Calibration *calibration, GError **error);
