/* daemon/events/calibration.h
 *
 * Finds out by trial whether a source of samples works here, and what one sample costs the job.
 * The cost differs threefold between virtual machines, so it cannot be assumed.
 */
#pragma once

#include "daemon/events/program.h"

typedef struct {
	double cost_ns;
	guint precise_ip; /* The highest level at which the event fires. */
} Calibration;

/* Samples this thread for some milliseconds. Records of other processes go to the timeline. */
bool calibration_measure(Program *program, guint source, double clock_hz, Timeline *timeline,
			 Calibration *calibration, GError **error);
