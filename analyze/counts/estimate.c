#include "analyze/counts/estimate.h"

#include <math.h>

#include "analyze/counts/doors.h"
#include "analyze/counts/errors.h"
#include "analyze/counts/network.h"
#include "analyze/counts/routes.h"

#define FEWEST_AVOIDING_SAMPLES 8
/* The share of a function's time that may have an unknown caller. */
#define MOST_UNCALLED 0.03
/* What was not seen in N samples has, 95 times in 100, a share below this over N. */
#define UNSEEN_SAMPLES 3.0
/* Trips that vary less than this cannot be why the rate of a loop around them varies. */
#define EVEN_TRIPS_VARIATION 0.05
#define NEVER_SKIPPED 0.99
#define CLEAR_EXCESS_ERRORS 2
#define UNEVEN_TRIPS_VARIATION 0.2
#define MOST_CALLS_CLIMBED 3
#define NOT_A_BLOCK (G_MAXUINT - 1)

typedef struct {
	double steady;
	/* These three are as the registers show them. */
	double rate_variation;
	double trips_variation; /* Negative if unknown. */
	Measure timed;		/* Its iterations by its own rate. */
	double untimed_excess;	/* What a first solution found beyond those, as a part of them. */
	bool has_uneven_trips;	/* By any source. */
	bool was_never_skipped; /* In any burst. */
	LoopCounts counts;
} LoopFacts;

/* `census` is NULL for a function that takes no part. */
typedef struct {
	const FunctionCensus *census;
	const Function *code;
	GArray *avoided;   /* Edges, or NULL. */
	GArray *contested; /* Those that only some samples found avoided, or NULL. */
	double *totals;	   /* For each block, or NULL. */
	LoopFacts *loops;
	Network network; /* Only where `needs_network`; otherwise its arrays are NULL. */
	bool needs_network;
	bool is_measured; /* Counts may spread from it. */
	bool is_summed;	  /* Its calls are the sum of those of its known callers. */
	guint leader;	  /* Towards that of the members that sums and ratios tie together. */
} Member;

struct Estimate {
	Member *members;
	guint member_count;
	Solver *solver;
};

static Member *find_member(const Estimate *estimate, guint function)
{
	return function < estimate->member_count && estimate->members[function].census
		       ? &estimate->members[function]
		       : NULL;
}

static Term block_term(const Member *member, guint block)
{
	return (Term){ member->needs_network ? member->network.blocks[block] : NO_INDEX, block };
}

static Term entries_term(const Member *member, guint loop)
{
	return (Term){ member->needs_network ? member->network.entries[loop] : NO_INDEX,
		       NOT_A_BLOCK };
}

/* The loop whose header this is, or NO_INDEX. */
static gint loop_headed_by(const Member *member, guint block)
{
	gint loop = function_block(member->code, block)->loop;

	return loop != NO_INDEX && function_loop(member->code, (guint)loop)->header == block
		       ? loop
		       : NO_INDEX;
}

/* The kinds of evidence that shape the network, or qualify other evidence. */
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

/* How many loops deep within this one the trips keep varying. */
static guint count_uneven_levels(const Member *member, guint outer)
{
	guint most = 0;

	for (guint i = outer + 1; i < member->code->loops->len; i++)
		if (function_loop(member->code, i)->parent == (gint)outer &&
		    member->census->loops[i].total.weight >
			    member->census->loops[outer].total.weight / 2)
			most = count_uneven_levels(member, i) + member->loops[i].has_uneven_trips;
	return most;
}

static void take_rate(Estimate *estimate, Member *member, Member *per, const Evidence *row)
{
	gint loop = function_block(per->code, row->key.per.block)->loop;
	const Region *region = loop == NO_INDEX ? &per->census->whole : &per->census->loops[loop];
	Measure rate = errors_judge_rate(row, region->total);

	if (row->key.source == MEASURE_REGISTERS && loop != NO_INDEX)
		rate.error =
			hypot(rate.error, errors_of_slope(&row->sums, region->total,
							  count_uneven_levels(per, (guint)loop)));

	Measure count = measure_scale(rate, region->total.weight);

	/* An odometer does not turn with the iterations of a deeper call of the same code. */
	if (region->reentered)
		return;
	count.error =
		hypot(count.error, errors_of_time(region->total,
						  loop == NO_INDEX ? 0 : per->loops[loop].steady));
	solver_measure(estimate->solver, block_term(member, row->key.block.block), count);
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

		BlockId call = g_array_index(member->census->callers, Place, 0).id;
		member = find_member(estimate, call.function);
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
	Term term = block_term(member, row->key.block.block);
	Term per_term = block_term(per, row->key.per.block);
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
		solver_add_ratio(estimate->solver, entries_term(member, (guint)loop), per_term,
				 errors_judge_ratio(&widened));
	} else {
		Measure trips = errors_judge_trips(&widened);

		solver_add_ratio(estimate->solver, term, entries_term(member, (guint)loop), trips);
		note_trips(&member->loops[loop].counts, trips, evidence_spread(&row->sums));
	}
}

static void take_evidence(Estimate *estimate, const GArray *evidence, bool facts)
{
	for (guint i = 0; i < evidence->len; i++) {
		const Evidence *row = &g_array_index(evidence, Evidence, i);
		Member *member = find_member(estimate, row->key.block.function);
		Member *per = find_member(estimate, row->key.per.function);

		if (member && per && facts)
			note_facts(member, row);
		else if (member && per)
			take_counts(estimate, member, per, row);
	}
}

typedef struct {
	Amount sampled;
	double instruction_count;
	gint loop;
} Pool;

static void take_pmu(Estimate *estimate, const Member *member)
{
	const Function *code = member->code;
	g_autoptr(GHashTable) pools = NULL;
	g_autofree Amount *around = g_new0(Amount, code->loops->len + 1);

	for (guint i = 0; i < code->blocks->len; i++) {
		amount_add(&around[function_block(code, i)->loop + 1],
			   member->census->instructions[i]);
		if (!pools && member->census->instructions[i].samples > 0)
			pools = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	}
	if (!pools)
		return;
	for (guint i = 0; i < code->blocks->len; i++) {
		void *key = GINT_TO_POINTER(member->network.blocks[i]);
		Pool *pool = g_hash_table_lookup(pools, key);

		if (!pool)
			g_hash_table_insert(pools, key, pool = g_new0(Pool, 1));
		amount_add(&pool->sampled, member->census->instructions[i]);
		pool->instruction_count += function_block(code, i)->instruction_count;
		pool->loop = function_block(code, i)->loop;
	}
	for (guint i = 0; i < code->blocks->len; i++) {
		const Pool *pool =
			g_hash_table_lookup(pools, GINT_TO_POINTER(member->network.blocks[i]));

		solver_measure(estimate->solver, block_term(member, i),
			       errors_judge_pmu(pool->sampled, pool->instruction_count,
						around[pool->loop + 1]));
	}
}

static double error_of_callers(const FunctionCensus *census)
{
	return (UNSEEN_SAMPLES + census->uncalled.samples) / census->whole.total.samples;
}

static bool knows_its_callers(const Estimate *estimate, const Member *member)
{
	const FunctionCensus *census = member->census;
	double samples = census->whole.total.samples;

	if (samples < 1 || census->uncalled.samples > MOST_UNCALLED * samples ||
	    error_of_callers(census) >= SOLVER_LARGEST_ERROR)
		return false;
	for (guint i = 0; i < census->callers->len; i++) {
		const Place *caller = &g_array_index(census->callers, Place, i);

		if (!find_member(estimate, caller->id.function) ||
		    !place_calls(*caller, member->code))
			return false;
	}
	return true;
}

static void take_calls(Estimate *estimate, const Member *member)
{
	const FunctionCensus *census = member->census;
	g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(gint));

	for (guint i = 0; i < census->callers->len; i++) {
		BlockId call = g_array_index(census->callers, Place, i).id;
		gint site = block_term(&estimate->members[call.function], call.block).count;

		if (site == NO_INDEX)
			return;
		g_array_append_val(sites, site);
	}
	solver_add_sum(estimate->solver, member->network.calls, sites, error_of_callers(census));
}

static Member *find_leader(const Estimate *estimate, guint function)
{
	Member *members = estimate->members;

	while (members[function].leader != function)
		function = members[function].leader = members[members[function].leader].leader;
	return &members[function];
}

static void tie(const Estimate *estimate, guint function, guint other)
{
	Member *from = find_leader(estimate, function);
	Member *to = find_leader(estimate, other);

	from->leader = to->leader;
	to->is_measured |= from->is_measured;
}

/* Networks are most of the work, and in a large program no count can reach most functions. */
static void choose_networks(Estimate *estimate, const GArray *evidence)
{
	for (guint i = 0; i < evidence->len; i++) {
		const EvidenceKey *key = &g_array_index(evidence, Evidence, i).key;
		Member *member = find_member(estimate, key->block.function);

		if (!member || !find_member(estimate, key->per.function) ||
		    key->kind == EVIDENCE_AVOIDED)
			continue;
		member->needs_network = estimate->members[key->per.function].needs_network = true;
		tie(estimate, key->block.function, key->per.function);
		find_leader(estimate, key->block.function)->is_measured |=
			key->kind == EVIDENCE_RATE || key->kind == EVIDENCE_TOTAL;
	}
	for (guint i = 0; i < estimate->member_count; i++) {
		Member *member = &estimate->members[i];

		member->is_summed = member->census && knows_its_callers(estimate, member);
		for (guint j = 0; member->is_summed && j < member->census->callers->len; j++)
			tie(estimate, i,
			    g_array_index(member->census->callers, Place, j).id.function);
	}
	for (guint i = 0; i < estimate->member_count; i++)
		estimate->members[i].needs_network |= find_leader(estimate, i)->is_measured;
}

static void build_network(Estimate *estimate, Member *member)
{
	g_autoptr(GArray) routes = member->totals ? routes_find_all(member->code)
						  : routes_find(member->census, member->avoided);

	network_init(&member->network, estimate->solver, member->code, routes);
	for (guint i = 0; member->totals && i < member->code->blocks->len; i++)
		solver_measure(estimate->solver, block_term(member, i),
			       (Measure){ member->totals[i], 0, MEASURE_EXACT });
	take_pmu(estimate, member);
}

static void init_member(Member *member, guint function, const FunctionCensus *census)
{
	member->leader = function;
	if (!census || census->code->blocks->len == 0)
		return;
	member->census = census;
	member->code = census->code;
	member->loops = g_new0(LoopFacts, census->code->loops->len);
	for (guint i = 0; i < census->code->loops->len; i++)
		member->loops[i] = (LoopFacts){ .trips_variation = -1, .counts.trips_spread = -1 };
	for (guint i = 0; i < census->code->blocks->len; i++)
		member->is_measured |= census->instructions[i].samples > 0;
}

static Estimate *create_unsolved(const Census *census)
{
	Estimate *estimate = g_new0(Estimate, 1);

	estimate->solver = solver_create();
	estimate->member_count = census_function_count(census);
	estimate->members = g_new0(Member, estimate->member_count);
	for (guint i = 0; i < estimate->member_count; i++)
		init_member(&estimate->members[i], i, census_function(census, i));
	return estimate;
}

static void solve(Estimate *estimate, const GArray *evidence)
{
	take_evidence(estimate, evidence, true);
	choose_networks(estimate, evidence);
	for (guint i = 0; i < estimate->member_count; i++)
		if (estimate->members[i].needs_network)
			build_network(estimate, &estimate->members[i]);
	for (guint i = 0; i < estimate->member_count; i++)
		if (estimate->members[i].needs_network && estimate->members[i].is_summed)
			take_calls(estimate, &estimate->members[i]);
	take_evidence(estimate, evidence, false);
	solver_solve(estimate->solver);
}

/* A loop that is counted from further out may have many more iterations than its own rate says. */
static double find_untimed_excess(const Estimate *estimate, const Member *member, guint loop)
{
	Measure timed = member->loops[loop].timed;

	if (!measure_is_known(timed))
		return 0;

	Measure all = solver_result(estimate->solver,
				    block_term(member, function_loop(member->code, loop)->header));
	double excess = all.value / timed.value - 1;
	return excess > CLEAR_EXCESS_ERRORS * hypot(timed.error, all.error) ? excess : 0;
}

Estimate *estimate_create(const Census *census, const GArray *evidence)
{
	Estimate *first = create_unsolved(census);
	Estimate *second = NULL;

	solve(first, evidence);
	for (guint i = 0; i < first->member_count; i++) {
		const Member *member = &first->members[i];

		for (guint j = 0; member->needs_network && j < member->code->loops->len; j++) {
			double excess = find_untimed_excess(first, member, j);

			if (excess == 0)
				continue;
			second = second ?: create_unsolved(census);
			second->members[i].loops[j].untimed_excess = excess;
		}
	}
	if (!second)
		return first;
	estimate_destroy(first);
	solve(second, evidence);
	return second;
}

void estimate_destroy(Estimate *estimate)
{
	for (guint i = 0; i < estimate->member_count; i++) {
		Member *member = &estimate->members[i];

		g_clear_pointer(&member->avoided, g_array_unref);
		g_clear_pointer(&member->contested, g_array_unref);
		g_free(member->totals);
		g_free(member->loops);
		network_deinit(&member->network);
	}
	g_free(estimate->members);
	solver_destroy(estimate->solver);
	g_free(estimate);
}

Measure estimate_executions(const Estimate *estimate, BlockId block)
{
	const Member *member = find_member(estimate, block.function);

	if (!member)
		return (Measure){ 0 };
	if (member->totals)
		return (Measure){ member->totals[block.block], 0, MEASURE_EXACT };
	return solver_result(estimate->solver, block_term(member, block.block));
}

Measure estimate_calls(const Estimate *estimate, guint function)
{
	const Member *member = find_member(estimate, function);

	return member && member->needs_network
		       ? solver_result(estimate->solver,
				       (Term){ member->network.calls, NOT_A_BLOCK })
		       : (Measure){ 0 };
}

LoopCounts estimate_loop(const Estimate *estimate, guint function, guint loop)
{
	const Member *member = find_member(estimate, function);

	if (!member)
		return (LoopCounts){ .trips_spread = -1 };

	LoopCounts counts = member->loops[loop].counts;
	guint header = function_loop(member->code, loop)->header;
	counts.iterations = estimate_executions(estimate, (BlockId){ function, header });
	counts.entries = solver_result(estimate->solver, entries_term(member, loop));
	counts.trips = measure_better(counts.trips,
				      solver_quotient(estimate->solver, block_term(member, header),
						      entries_term(member, loop)));
	return counts;
}

bool estimate_enters_loop(const Estimate *estimate, BlockId block, guint loop)
{
	const Member *member = find_member(estimate, block.function);

	return member && entries_term(member, loop).count != NO_INDEX &&
	       member->network.entries[loop] == member->network.blocks[block.block];
}
