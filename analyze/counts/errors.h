/* analyze/counts/errors.h
 *
 * The errors of counts beyond the scatter of their observations: how well a time is known from its
 * samples, and how far the observations may be from typical. All are relative, for 95%.
 */
#pragma once

#include "analyze/counts/census.h"

/* Of a time. `steady` of its samples directly followed another one of them. */
double errors_of_time(Amount time, double steady);
/* What a rate's error gains if no pair of readings covers this share of the time. `variation` is
 * the standard deviation of the pairs' rates, over their mean. */
double errors_of_unpaired(double share, double variation);
/* How much too low that rate is if all of its variation is from run to run, since slow runs hold
 * more pairs. The odds of the share count up to a limit. */
double errors_find_shortfall(double share, double variation, double most_odds);
/* The part of its error that is left once the rate has been raised by that. */
double errors_of_slow_runs(double share, double variation);

/* A rate, as it holds for all of the time and not only for the part in which it was observed. */
Measure errors_judge_rate(const Evidence *rate, Amount time);

/* What such a rate's error gains if the trips vary in so many nested loops within its own. */
double errors_of_slope(const EvidenceSums *rate, Amount time, guint uneven_levels);
/* Or if most of its time is in loops or callees whose trips are unknown. */
double errors_of_hidden_work(const EvidenceSums *rate, Amount time);

Measure errors_judge_ratio(const Evidence *ratio);
Measure errors_judge_trips(const Evidence *trips);
/* Of a loop's trips by bursts, where its work makes the rate of a loop around it vary so much. */
double errors_of_drift(const EvidenceSums *bursts, double rate_variation);
/* The same, where the samples show its trips to vary so much; negative if they show none. */
double errors_of_unmet_trips(const EvidenceSums *bursts, double trips_variation);

/* The executions of blocks that run equally often and have `instruction_count` in all, from the
 * PMU's samples in them. `around` is those of their whole loop, or of all outside loops. */
Measure errors_judge_pmu(Amount sampled, double instruction_count, Amount around);
