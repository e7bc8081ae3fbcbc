#include "analyze/counts/testimony.h"

#include <math.h>

#include "analyze/counts/calls.h"
#include "analyze/counts/doors.h"
#include "analyze/counts/errors.h"

#define FEWEST_AVOIDING_SAMPLES 8
/* Trips that vary less than this cannot be why the rate of a loop around them varies. */
#define EVEN_TRIPS_VARIATION 0.05
#define UNEVEN_TRIPS_VARIATION 0.2
#define NEVER_SKIPPED 0.99
#define MOST_CALLS_CLIMBED 3

/* The loop whose header this is, or NO_INDEX. */
static gint loop_headed_by(const Member *member, guint block)
{
	gint loop = function_block(member->code, block)->loop;

	return loop != NO_INDEX && function_loop(member->code, (guint)loop)->header == block
		       ? loop
		       : NO_INDEX;
}

static void note_facts(Member *member, const Evidence *row)
{
	const EvidenceSums *sums = &row->sums;
	guint block = row->key.block.block;
	gint loop = loop_headed_by(member, block);
	bool is_read = row->key.source == MEASURE_REGISTERS && loop != NO_INDEX && sums->y > 0;

	if (row->key.kind == EVIDENCE_TRIPS && loop != NO_INDEX && sums->y > 0)
		member->loops[loop].has_uneven_trips |=
			evidence_variation(sums) > UNEVEN_TRIPS_VARIATION;
	if (row->key.kind == EVIDENCE_STEADY && loop != NO_INDEX) {
		member->loops[loop].steady += sums->y;
	} else if (row->key.kind == EVIDENCE_RATE && is_read) {
		member->loops[loop].rate_variation = evidence_variation(sums);
	} else if (row->key.kind == EVIDENCE_TRIPS && is_read) {
		member->loops[loop].trips_variation = evidence_variation(sums);
	} else if (row->key.kind == EVIDENCE_ENTRIES && row->key.source == MEASURE_BREAKPOINTS &&
		   loop != NO_INDEX) {
		member->loops[loop].was_never_skipped = sums->y >= NEVER_SKIPPED * sums->x;
	} else if (row->key.kind == EVIDENCE_TOTAL) {
		member->totals = member->totals ?: g_new0(double, member->code->blocks->len);
		member->totals[block] += sums->y;
	} else if (row->key.kind == EVIDENCE_AVOIDED && sums->x >= FEWEST_AVOIDING_SAMPLES &&
		   sums->y > 0) {
		GArray **edges = sums->y >= sums->x ? &member->avoided : &member->contested;

		*edges = *edges ?: g_array_new(FALSE, FALSE, sizeof(Edge));
		edges_add(*edges, row->key.per.block, block);
	}
}

/* Where the registers show a callee's trips, the rate of the loop that calls it allows for them. */
static void tell_callers(Estimate *estimate, const Member *callee, guint loop)
{
	const FunctionCensus *census = callee->census;
	const LoopFacts *facts = &callee->loops[loop];

	for (guint i = 0; i < census->callers->len; i++) {
		const Caller *call = &g_array_index(census->callers, Caller, i);
		Member *caller = member_find(estimate, call->place.id.function);
		gint around = caller ? function_block(caller->code, call->place.id.block)->loop
				     : NO_INDEX;
		double weight = call->time.weight * census->loops[loop].total.weight /
				census->whole.total.weight;

		if (around == NO_INDEX ||
		    !(weight > caller->census->loops[around].total.weight / 2))
			continue;
		caller->loops[around].knows_inner_trips = true;
		caller->loops[around].calls_uneven_loop |=
			facts->has_uneven_trips && facts->trips_variation < 0;
	}
}

static void tell_of_trips(Estimate *estimate, Member *member, const Evidence *row)
{
	gint loop = loop_headed_by(member, row->key.block.block);

	if (row->key.kind != EVIDENCE_TRIPS || loop == NO_INDEX ||
	    row->sums.count < EVIDENCE_FEWEST_OBSERVATIONS)
		return;

	const Region *regions = member->census->loops;
	gint parent = function_loop(member->code, (guint)loop)->parent;
	tell_callers(estimate, member, (guint)loop);
	if (parent != NO_INDEX && regions[loop].total.weight > regions[parent].total.weight / 2)
		member->loops[parent].knows_inner_trips = true;
}

/* Whether most of its time is in inner loops or callees, of whose trips nothing is known. */
static bool hides_its_work(const Member *member, guint loop)
{
	double own_weight = 0;

	for (guint i = 0; i < member->code->blocks->len; i++)
		if (function_block(member->code, i)->loop == (gint)loop)
			own_weight += member->census->time[i].weight;
	return !member->loops[loop].knows_inner_trips &&
	       own_weight < member->census->loops[loop].total.weight / 2;
}

/* How many loops deep within this one the trips keep varying. */
static guint count_uneven_levels(const Member *member, guint outer)
{
	guint most = member->loops[outer].calls_uneven_loop;

	for (guint i = outer + 1; i < member->code->loops->len; i++)
		if (function_loop(member->code, i)->parent == (gint)outer &&
		    member->census->loops[i].total.weight >
			    member->census->loops[outer].total.weight / 2)
			most = count_uneven_levels(member, i) + member->loops[i].has_uneven_trips;
	return most;
}

static double find_error_of_inner_work(const Member *member, guint loop, const EvidenceSums *rate)
{
	Amount time = member->census->loops[loop].total;

	return MAX(errors_of_slope(rate, time, count_uneven_levels(member, loop)),
		   hides_its_work(member, loop) ? errors_of_hidden_work(rate, time) : 0);
}

static void take_rate(Estimate *estimate, Member *member, Member *per, const Evidence *row)
{
	gint loop = function_block(per->code, row->key.per.block)->loop;
	const Region *region = loop == NO_INDEX ? &per->census->whole : &per->census->loops[loop];
	Measure rate = errors_judge_rate(row, region->total);

	if (row->key.source == MEASURE_REGISTERS && loop != NO_INDEX)
		rate.error =
			hypot(rate.error, find_error_of_inner_work(per, (guint)loop, &row->sums));

	Measure count = measure_scale(rate, region->total.weight);

	/* An odometer does not turn with the iterations of a deeper call of the same code. */
	if (region->reentered)
		return;
	count.error =
		hypot(count.error, errors_of_time(region->total,
						  loop == NO_INDEX ? 0 : per->loops[loop].steady));
	solver_measure(estimate->solver, member_block_term(member, row->key.block.block), count);
	if (member != per || loop == NO_INDEX ||
	    loop != loop_headed_by(member, row->key.block.block))
		return;
	member->loops[loop].counts.rate = measure_better(member->loops[loop].counts.rate, rate);
	if (row->key.source == MEASURE_REGISTERS)
		member->loops[loop].timed = count;
}

static void note_trips(LoopCounts *counts, Measure trips, double spread)
{
	if (!measure_is_known(trips) ||
	    (measure_is_known(counts->trips) && counts->trips.error <= trips.error))
		return;
	counts->trips = trips;
	if (spread >= 0)
		counts->trips_spread = spread;
}

/* How much the rates of the loops around this one vary, as far as its trips may be the cause. */
static double find_variation_around(const Estimate *estimate, const Member *member, guint inner)
{
	double weight = member->census->loops[inner].total.weight;
	gint loop = function_loop(member->code, inner)->parent;
	double most = 0;

	for (guint calls = 0; member && calls <= MOST_CALLS_CLIMBED; calls++) {
		for (; loop != NO_INDEX; loop = function_loop(member->code, (guint)loop)->parent) {
			double share =
				weight / MAX(member->census->loops[loop].total.weight, weight);

			most = fmax(most, share * member->loops[loop].rate_variation);
			if (member->loops[loop].trips_variation < 0 ||
			    member->loops[loop].trips_variation >= EVEN_TRIPS_VARIATION)
				return most;
		}
		if (member->census->callers->len != 1)
			break;

		BlockId call = g_array_index(member->census->callers, Caller, 0).place.id;
		member = member_find(estimate, call.function);
		loop = member ? function_block(member->code, call.block)->loop : NO_INDEX;
	}
	return most;
}

/* Whether samples have shown whole runs of the loop around this one in which it is left out. */
static bool is_skipped_at_times(const Member *member, guint loop)
{
	const Loop *own = function_loop(member->code, loop);

	for (guint i = 0; member->contested && i < member->contested->len; i++) {
		Edge edge = g_array_index(member->contested, Edge, i);

		if (function_block(member->code, edge.from)->loop == own->parent &&
		    (edge.to == own->header ||
		     member->network.blocks[edge.to] == member->network.entries[loop]))
			return true;
	}
	return false;
}

/* Bursts begin where the time goes, so all of them may miss the rounds that are quick, as in calls
 * for narrow arrays. Samples are far more, and show such rounds in several ways. */
static Evidence allow_for_unmet_rounds(const Estimate *estimate, const Member *member, Evidence row)
{
	gint loop = loop_headed_by(member, row.key.block.block);

	if (row.key.source != MEASURE_BREAKPOINTS || loop == NO_INDEX)
		return row;

	const LoopFacts *facts = &member->loops[loop];
	gint parent = function_loop(member->code, (guint)loop)->parent;
	if (row.key.kind != EVIDENCE_ENTRIES) {
		evidence_widen(&row.sums, errors_of_unmet_trips(&row.sums, facts->trips_variation));
		evidence_widen(&row.sums,
			       errors_of_drift(&row.sums, find_variation_around(estimate, member,
										(guint)loop)));
	}
	if (parent == NO_INDEX)
		return row;
	if (row.key.kind != EVIDENCE_TRIPS && facts->was_never_skipped &&
	    is_skipped_at_times(member, (guint)loop))
		evidence_widen(&row.sums, SOLVER_LARGEST_ERROR);
	if (row.key.kind != EVIDENCE_ENTRIES || facts->trips_variation < EVEN_TRIPS_VARIATION)
		evidence_widen(&row.sums, member->loops[parent].untimed_excess);
	return row;
}

static void take_counts(Estimate *estimate, Member *member, Member *per, const Evidence *row)
{
	Term term = member_block_term(member, row->key.block.block);
	Term per_term = member_block_term(per, row->key.per.block);
	gint loop = loop_headed_by(member, row->key.block.block);

	/* A counter also turns with the iterations that pass the header by. */
	if (loop != NO_INDEX && row->key.source == MEASURE_REGISTERS &&
	    doors_side_is_open(member->code, (guint)loop, member->avoided))
		return;
	if (row->key.kind == EVIDENCE_RATE) {
		take_rate(estimate, member, per, row);
		return;
	}
	if (row->key.kind != EVIDENCE_RATIO &&
	    (loop == NO_INDEX ||
	     (row->key.kind != EVIDENCE_ENTRIES && row->key.kind != EVIDENCE_TRIPS)))
		return;

	Evidence widened = allow_for_unmet_rounds(estimate, member, *row);
	if (row->key.kind == EVIDENCE_RATIO) {
		Measure ratio = errors_judge_ratio(&widened);

		solver_add_ratio(estimate->solver, term, per_term, ratio);
		if (loop != NO_INDEX && per_term.count != NO_INDEX &&
		    per_term.count == member->network.entries[loop])
			note_trips(&member->loops[loop].counts, ratio, -1);
	} else if (row->key.kind == EVIDENCE_ENTRIES) {
		solver_add_ratio(estimate->solver, member_entries_term(member, (guint)loop),
				 per_term, errors_judge_ratio(&widened));
	} else {
		Measure trips = errors_judge_trips(&widened);

		solver_add_ratio(estimate->solver, term, member_entries_term(member, (guint)loop),
				 trips);
		note_trips(&member->loops[loop].counts, trips, evidence_spread(&row->sums));
	}
}

static bool is_about_calls(const Evidence *row)
{
	return row->key.kind == EVIDENCE_ENTRIES &&
	       row->key.block.function != row->key.per.function;
}

void testimony_note_facts(Estimate *estimate, const GArray *evidence)
{
	for (guint i = 0; i < evidence->len; i++) {
		const Evidence *row = &g_array_index(evidence, Evidence, i);
		Member *member = member_find(estimate, row->key.block.function);

		if (!member || !member_find(estimate, row->key.per.function))
			continue;
		if (is_about_calls(row))
			calls_note_share(member, row);
		else
			note_facts(member, row);
	}
	for (guint i = 0; i < evidence->len; i++) {
		const Evidence *row = &g_array_index(evidence, Evidence, i);
		Member *member = member_find(estimate, row->key.block.function);

		if (member)
			tell_of_trips(estimate, member, row);
	}
}

void testimony_take_counts(Estimate *estimate, const GArray *evidence)
{
	for (guint i = 0; i < evidence->len; i++) {
		const Evidence *row = &g_array_index(evidence, Evidence, i);
		Member *member = member_find(estimate, row->key.block.function);
		Member *per = member_find(estimate, row->key.per.function);

		if (member && per && !is_about_calls(row))
			take_counts(estimate, member, per, row);
	}
}
