#include "analyze/counts/errors.h"

#include <math.h>

#define Z_95 1.96
/* Pairs that cover less of a time than this were caught only in its slowest runs. */
#define LEAST_COVERED 0.1
/* What a run of a loop costs beside its iterations, as so many of them. */
#define RUN_OVERHEAD_TRIPS 10.0
/* What the rows that a triangle skips may hide, for each unit of its trips' variation. */
#define SKIPPED_ROWS_ERROR 0.03
/* How many instructions late the PMU's interrupt may come. */
#define SKID_INSTRUCTIONS 3.0

/* Each of two timers measures a long stretch to within a sample, with a mean variance of 1/6.
 * Shorter ones are hit by chance, and then each sample has a variance of 1. */
double errors_of_time(Amount time, double steady)
{
	if (time.samples < 1)
		return 1;

	double stretches = MAX(time.samples - steady, 1);
	double variance = 0.35 + 0.65 * pow(stretches / time.samples, 3);
	return Z_95 * sqrt(stretches * variance) / time.samples;
}

/* Where all of the variation is from run to run, it is twice this; where none is, it is 0. */
double errors_of_slow_runs(double share, double variation)
{
	return MIN(variation * variation, 0.1) * share / MAX(1 - share, 0.2) / 2;
}

/* Slow and long runs hold more pairs of samples than quick ones, so the time that no pair covers
 * may have another rate; the more so, the more the rate is seen to vary. */
double errors_of_unpaired(double share, double variation)
{

	return 0.003 + share * share * (0.02 + 0.3 * variation) +
	       errors_of_slow_runs(share, variation) + 0.3 * pow(share, 10);
}

Measure errors_judge_rate(const Evidence *rate, Amount time)
{
	Measure measure = evidence_ratio(rate);

	if (!measure_is_known(measure) || measure.value <= 0 || time.weight <= 0)
		return (Measure){ 0 };
	if (measure.source != MEASURE_REGISTERS)
		return measure;
	if (rate->sums.x < LEAST_COVERED * time.weight)
		return (Measure){ 0 };

	double unseen = CLAMP(1 - rate->sums.x / time.weight, 0, 1);
	double variation = evidence_spread(&rate->sums) / measure.value;
	measure.error = hypot(measure.error, errors_of_unpaired(unseen, variation));
	return measure;
}

/* The registers weigh each run by the inverse of its trips, as if its time were proportional to
 * them. Short runs take longer than that, and are seen too seldom to show all of their scatter. */
Measure errors_judge_trips(const Evidence *trips)
{
	Measure measure = evidence_ratio(trips);

	if (measure.value <= 0)
		return (Measure){ 0 };
	if (measure.source == MEASURE_REGISTERS) {
		const EvidenceSums *sums = &trips->sums;
		/* A sample in a triangle shows all of its rows, so only that between samples
		 * counts. */
		double between_samples =
			sqrt(MAX(sums->count * sums->xx / (sums->x * sums->x) - 1, 0));
		double spread = evidence_variation(sums);
		double variation = MIN(spread, between_samples);
		double overhead = RUN_OVERHEAD_TRIPS / (measure.value + RUN_OVERHEAD_TRIPS);

		measure.error = hypot(1.3 * measure.error, variation * variation * overhead) +
				SKIPPED_ROWS_ERROR * (spread - variation);
	}
	return measure;
}

Measure errors_judge_pmu(Amount sampled, double instruction_count, Amount around)
{
	if (sampled.samples < 1 || instruction_count < 1)
		return (Measure){ 0 };

	double elsewhere = MAX(1 - sampled.samples / around.samples, 0);
	return (Measure){ sampled.weight / instruction_count,
			  hypot(Z_95 / sqrt(sampled.samples),
				elsewhere * SKID_INSTRUCTIONS /
					(instruction_count + SKID_INSTRUCTIONS)),
			  MEASURE_PMU };
}
