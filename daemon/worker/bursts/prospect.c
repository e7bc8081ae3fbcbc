#include "daemon/worker/bursts/prospect.h"

#include <math.h>

#include "base/clock.h"

/* For each root of the hits that one figure of the link takes. */
#define LINK_ERROR 0.03
/* A block whose time was too short for a survey is taken to run at least this often. */
#define UNTIMED_SPACING_NS 1000

/* Laps this short see only instants of a job whose speed varies. */
#define INSTANT_NS 1e6
#define INSTANTS_ERROR 0.05
/* Longer laps would outlast their bursts. */
#define LONGEST_LAP_NS 40e6
/* A burst that lasts long holds up all others, and so gives few figures. */
#define HOLDING_NS 3e9

/* A count by the samples needs no bursts, so its error weighs this much. */
#define OF_COUNTED_ERROR 0.6
/* An odometer with this error is worth more than a timing, since it gets better by itself. */
#define FAIR_SPEED_ERROR 0.5
#define PACE_ERROR 0.03

#define SCOUTED_ERROR 0.08
#define MOST_SCOUTINGS 3
#define FEWEST_SCOUTED_TRIPS 100
#define LONGEST_SCOUTED_HITS 1
#define SCOUTED_PATIENCE_NS (2 * NS_PER_SECOND)

/* The time that the rung's loop or function takes for each execution. */
static double spacing_ns(const Gauge *rate)
{
	return rate->spacing_ns > 0 ? rate->spacing_ns : rate->gap_ns;
}

/* A survey's gaps are rough, and hold the time outside the rung too. Where no loop lies between,
 * the timing of a rung below tells more. */
static double expect_spacing_ns(const Ladder *ladder, guint rung)
{
	const Gauge *rate = ladder_rate(ladder, rung);
	double share = 1;

	for (guint at = rung; at > 0 && rate->spacing_ns == 0; at--) {
		if (rung_heads_loop(ladder_rung(ladder, at - 1)))
			break;
		share *= MIN(ladder_find_share_of_outer(ladder, at), 1);
		if (ladder_rate(ladder, at - 1)->spacing_ns > 0)
			return MIN(rate->gap_ns, ladder_rate(ladder, at - 1)->spacing_ns / share);
	}
	return spacing_ns(rate);
}

/* As bursts have seen them, or else as the surveys let one expect. */
static double expect_trips(const Ladder *ladder, guint rung, const Gauge *link)
{
	if (!ratio_is_empty(link->ratio))
		return ratio_typical(link->ratio);
	return ladder_find_share_of_outer(ladder, rung) * spacing_ns(ladder_rate(ladder, rung)) /
	       MAX(spacing_ns(ladder_rate(ladder, rung - 1)), UNTIMED_SPACING_NS);
}

/* The hits that it takes to see one round of a link, or one execution of a block that is rare. */
static double expect_hits_for_one(const Ladder *ladder, guint rung, const Gauge *link)
{
	if (link->meter)
		return 1;
	if (link->is_loop)
		return expect_trips(ladder, rung, link);
	return ratio_is_empty(link->ratio) ? 1
					   : MIN(1 / ratio_typical(link->ratio), link->spent_hits);
}

/* A function with several callers needs a chain through each. */
double prospect_of_step(const Ladder *ladder, guint rung)
{
	const Gauge *link = ladder_link(ladder, rung);
	const Rung *inner = ladder_rung(ladder, rung - 1);
	const FunctionCensus *function = census_function(ladder_census(ladder), inner->id.function);
	double variance = 0;

	for (guint i = 0; inner->caller.code && i < function->callers->len; i++) {
		const Caller *caller = &g_array_index(function->callers, Caller, i);

		if (caller->place.address.value != inner->caller.address.value)
			variance +=
				pow(census_caller_is_major(function, caller)
					    ? INSTANTS_ERROR
					    : caller->time.weight / function->whole.total.weight,
				    2);
	}
	if (!link)
		return variance;
	return variance + pow(LINK_ERROR, 2) * MAX(expect_hits_for_one(ladder, rung, link), 1);
}

static bool has_speed(const Ladder *ladder, guint rung, OdometerKind kind)
{
	const Rung *header = ladder_rung(ladder, rung);
	const Odometers *odometers = counting_odometers(ladder->counting, header->code);

	return odometers && rung_heads_loop(header) &&
	       odometers_kind(odometers, (guint)rung_loop(header)) == kind &&
	       mileage_find_rate(counting_mileage(ladder->counting), header->id, false).error <=
		       FAIR_SPEED_ERROR;
}

/* Whether a loop with no odometer of its own is worth a look for one, or the samples have yet to
 * tell of one that was found. Its runs must be long enough for pairs, and its iterations short. */
static bool may_be_scouted(const Ladder *ladder, guint rung)
{
	const Rung *header = ladder_rung(ladder, rung);
	const Odometers *odometers = counting_odometers(ladder->counting, header->code);
	const Gauge *rate = ladder_rate(ladder, rung);

	if (!odometers || !rung_heads_loop(header) ||
	    rate->gap_ns > LONGEST_SCOUTED_HITS * ladder->hit_cost_ns)
		return false;
	if (odometers_kind(odometers, (guint)rung_loop(header)) != ODOMETER_NONE)
		return rate->scouting_count > 0 &&
		       clock_now_ns() - rate->scouted_ns < SCOUTED_PATIENCE_NS;
	if (rate->scouting_count >= MOST_SCOUTINGS)
		return false;
	if (rung + 1 == ladder->nest->count || !ladder_can_reach(ladder, rung + 1))
		return true;

	const Gauge *link = ladder_link(ladder, rung + 1);
	return link && expect_trips(ladder, rung + 1, link) > FEWEST_SCOUTED_TRIPS;
}

Prospect prospect_of_samples(const Ladder *ladder, guint rung)
{
	double error = ladder_find_lasting_error(ladder, ladder_rung(ladder, rung)->id);

	if (error <= LADDER_GOOD_ERROR || has_speed(ladder, rung, ODOMETER_CHAIN))
		return (Prospect){ ERRAND_ROUNDS, .error = 0 };
	if (has_speed(ladder, rung, ODOMETER_UNEVEN) && !ladder_rate(ladder, rung)->reads_clock)
		return (Prospect){ ERRAND_PACE, .error = PACE_ERROR };
	if (OF_COUNTED_ERROR * error > SCOUTED_ERROR && may_be_scouted(ladder, rung))
		return (Prospect){ ERRAND_PACE, .error = SCOUTED_ERROR };
	return (Prospect){ ERRAND_ROUNDS, .error = OF_COUNTED_ERROR * error };
}

Prospect prospect_of_timing(const Ladder *ladder, guint rung)
{
	const Gauge *rate = ladder_rate(ladder, rung);
	double lap_ns = expect_spacing_ns(ladder, rung);
	Prospect timing = { ERRAND_WINDOW, .error = INFINITY };
	Course course;

	if (rate->gap_ns < LONGEST_LAP_NS && !stopwatch_is_failing(&rate->stopwatch) &&
	    course_find(ladder->nest, rung, ladder_census(ladder), &course)) {
		timing.kind = ERRAND_LAPS;
		timing.error = hypot(course_find_error(lap_ns, ladder->hit_cost_ns),
				     course.excess + stopwatch_find_lost_share(&rate->stopwatch));
	} else if (rung_find_quiet_addr(ladder_rung(ladder, rung), ladder_census(ladder))) {
		timing.error = window_find_error(lap_ns, ladder->hit_cost_ns);
	}
	timing.error = hypot(hypot(timing.error, PROSPECT_LEAST_ERROR + rate->gap_ns / HOLDING_NS),
			     INSTANTS_ERROR * INSTANT_NS / (INSTANT_NS + lap_ns));
	return timing;
}
