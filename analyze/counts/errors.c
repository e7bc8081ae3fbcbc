#include "analyze/counts/errors.h"

#include <math.h>

/* Pairs and samples do not see quite the same of interrupts, switches and stolen time. */
#define LEAST_RATE_ERROR 0.012
/* Pairs that cover less of a time than this were caught only in its slowest runs. */
#define LEAST_COVERED 0.1
/* What a run of a loop costs beside its iterations, or saves by overlapping the next, as so many of
 * them. */
#define RUN_OVERHEAD_TRIPS 20.0
/* What the rows that a triangle skips may hide, for each unit of its trips' variation. */
#define SKIPPED_ROWS_ERROR 0.03
/* Runs of very different lengths, the longer of them past so many trips, may work in different
 * caches. This is the most that that is taken to do to their mean. */
#define CACHED_TRIPS 1e4
#define FAR_APART_SPREAD 3.0
#define OTHER_CACHE_ERROR 0.7
/* How much the rate of even work varies on a busy machine. */
#define USUAL_VARIATION 0.25
/* The samples too have met only a few of the shortest runs. */
#define UNMET_TRIPS_ERROR 1.5
/* Where short runs also hold little inner work, samples meet too few of them. For each unit by
 * which the samples' weights vary more than the trips explain. */
#define LIGHT_RUNS_ERROR 0.06
#define MOST_SLOW_RUNS_VARIANCE 0.1
#define MOST_DOUBTED_SHARE 0.8
#define SLOPE_ERROR 0.85
#define LEAST_SLOPE_VARIATION 0.15
#define FULL_SLOPE_VARIATION 0.35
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

double errors_find_shortfall(double share, double variation, double most_odds)
{
	return MIN(variation * variation, MOST_SLOW_RUNS_VARIANCE) *
	       MIN(share / (1 - share), most_odds);
}

/* Where none of the variation is from run to run, there is no shortfall. */
double errors_of_slow_runs(double share, double variation)
{
	return errors_find_shortfall(share, variation, share / (1 - MOST_DOUBTED_SHARE)) / 2;
}

/* Slow and long runs hold more pairs of samples than quick ones, so the time that no pair covers
 * may have another rate; the more so, the more the rate is seen to vary. */
double errors_of_unpaired(double share, double variation)
{
	return LEAST_RATE_ERROR + share * share * (0.02 + 0.3 * variation) +
	       errors_of_slow_runs(share, variation) + pow(share, 6);
}

static double find_unseen_share(const EvidenceSums *rate, Amount time)
{
	return CLAMP(1 - rate->x / time.weight, 0, 1);
}

Measure errors_judge_rate(const Evidence *rate, Amount time)
{
	Measure measure = evidence_ratio(rate);

	if (!measure_is_known(measure) || measure.value <= 0 || time.weight <= 0)
		return (Measure){ 0 };
	if (measure.source != MEASURE_REGISTERS) {
		measure.error = MAX(measure.error, LEAST_RATE_ERROR);
		return measure;
	}
	if (rate->sums.x < LEAST_COVERED * time.weight)
		return (Measure){ 0 };

	double variation = evidence_spread(&rate->sums) / measure.value;
	measure.error = hypot(measure.error,
			      errors_of_unpaired(find_unseen_share(&rate->sums, time), variation));
	return measure;
}

/* Pairs seldom cover the ends of a run. Where the inner work falls to nothing there, as in a
 * triangle or a pyramid, that little time holds a root of its share of the iterations. Uneven trips
 * that follow no slope leave the rate steady. */
double errors_of_slope(const EvidenceSums *rate, Amount time, guint uneven_levels)
{
	double slope = (evidence_variation(rate) - LEAST_SLOPE_VARIATION) /
		       (FULL_SLOPE_VARIATION - LEAST_SLOPE_VARIATION);

	if (uneven_levels == 0 || !(slope > 0))
		return 0;
	return SLOPE_ERROR * MIN(slope, 1) *
	       pow(find_unseen_share(rate, time), 1.0 / (uneven_levels + 1));
}

/* Where nothing shows the inner trips, only a rate that varies more than a busy machine explains
 * tells of quick runs. */
double errors_of_hidden_work(const EvidenceSums *rate, Amount time)
{
	double belief = (evidence_variation(rate) - USUAL_VARIATION) / USUAL_VARIATION;

	return belief > 0 ? MIN(belief, 1) * errors_of_slope(rate, time, 1) : 0;
}

/* The registers weigh each run by its time, which may well depend on the ratio. */
Measure errors_judge_ratio(const Evidence *ratio)
{
	Measure measure = evidence_ratio(ratio);

	if (measure.source == MEASURE_REGISTERS && measure.value > 0)
		measure.error += 2 * pow(evidence_variation(&ratio->sums), 2);
	return measure;
}

/* From 0 to 1, and a half where the value is `half`. */
static double saturate(double value, double half)
{
	return value / (value + half);
}

/* The share of the time in long runs, if they are far longer than the rest, and long indeed. */
static double error_of_caches(const EvidenceSums *trips, double variation)
{
	return OTHER_CACHE_ERROR * saturate(variation * variation, 1) *
	       saturate(pow(evidence_variation(trips), 2), pow(FAR_APART_SPREAD, 2)) *
	       saturate(trips->yy_per_x / trips->y, CACHED_TRIPS);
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
		double between_samples = evidence_variation_of_x(sums);
		double spread = evidence_variation(sums);
		double variation = MIN(spread, between_samples);
		double overhead = 1 - saturate(measure.value, RUN_OVERHEAD_TRIPS);

		measure.error =
			hypot(1.3 * measure.error, variation * variation * overhead) +
			SKIPPED_ROWS_ERROR * (spread - variation) +
			error_of_caches(sums, variation) +
			CLAMP(LIGHT_RUNS_ERROR * (between_samples - 2 * spread), 0, spread / 3);
	}
	return measure;
}

/* A burst's weight, its x, stands for the rate of the rounds where it began. Where the weights vary
 * less than that rate is seen to, bursts have missed quick stretches or made too little of them. */
double errors_of_drift(const EvidenceSums *bursts, double rate_variation)
{
	double unmet = pow(rate_variation, 2) - pow(USUAL_VARIATION, 2) -
		       pow(evidence_variation_of_x(bursts), 2);

	return unmet > 0 ? unmet + Z_95 * sqrt(unmet / bursts->count) : 0;
}

/* Trips that are met in proportion to their time seem more, by the square of their variation. */
double errors_of_unmet_trips(const EvidenceSums *bursts, double trips_variation)
{
	double unmet = pow(MAX(trips_variation, 0), 2) - pow(evidence_variation(bursts), 2);

	return unmet > 0 ? UNMET_TRIPS_ERROR * unmet : 0;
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
