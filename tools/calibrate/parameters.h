/* tools/calibrate/parameters.h
 *
 * Times the parameters of the machine: issue width, load latency and store forwarding.
 */
#pragma once

#include "analyze/model/machine.h"

typedef struct {
	Parameters parameters;
	double transfer_latency; /* of a move from a general to a vector register */
} MachineTimes;

MachineTimes parameters_measure(void);
