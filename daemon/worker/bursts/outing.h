/* daemon/worker/bursts/outing.h
 *
 * Turns an errand into a request of a size that the budget allows, and the report into what its
 * gauges need.
 */
#pragma once

#include "daemon/worker/bursts/agenda.h"

typedef struct {
	double hit_cost_ns;
	double credit_ns; /* As last reported. */
	double allowance;
} Means;

typedef struct {
	Errand errand;
	Course course;	 /* For laps. */
	RoundsPlan plan; /* Of the other kinds, only its request. */
} Outing;

void outing_init(Outing *outing, const Errand *errand, const Census *census, const Means *means);

/* For a report of BURST_DONE. */
void outing_take_report(const Outing *outing, const BurstReport *report, Gauges *gauges,
			Counting *counting);
