#include "analyze/counts/estimate.h"

#include <math.h>

#include "analyze/counts/calls.h"
#include "analyze/counts/errors.h"
#include "analyze/counts/routes.h"
#include "analyze/counts/testimony.h"

#define CLEAR_EXCESS_ERRORS 2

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

		solver_measure(estimate->solver, member_block_term(member, i),
			       errors_judge_pmu(pool->sampled, pool->instruction_count,
						around[pool->loop + 1]));
	}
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
		Member *member = member_find(estimate, key->block.function);

		if (!member || !member_find(estimate, key->per.function) ||
		    key->kind == EVIDENCE_AVOIDED)
			continue;
		member->needs_network = estimate->members[key->per.function].needs_network = true;
		tie(estimate, key->block.function, key->per.function);
		find_leader(estimate, key->block.function)->is_measured |=
			key->kind == EVIDENCE_RATE || key->kind == EVIDENCE_TOTAL;
	}
	for (guint i = 0; i < estimate->member_count; i++) {
		Member *member = &estimate->members[i];

		member->is_summed = member->census && calls_can_be_summed(estimate, member);
		for (guint j = 0; member->is_summed && j < member->census->callers->len; j++)
			tie(estimate, i,
			    g_array_index(member->census->callers, Caller, j).place.id.function);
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
		solver_measure(estimate->solver, member_block_term(member, i),
			       (Measure){ member->totals[i], 0, MEASURE_EXACT });
	take_pmu(estimate, member);
}

static void init_member(Member *member, guint function, const FunctionCensus *census)
{
	member->leader = function;
	member->all_calls = NO_INDEX;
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
	testimony_note_facts(estimate, evidence);
	choose_networks(estimate, evidence);
	for (guint i = 0; i < estimate->member_count; i++)
		if (estimate->members[i].needs_network)
			build_network(estimate, &estimate->members[i]);
	for (guint i = 0; i < estimate->member_count; i++)
		if (estimate->members[i].needs_network && estimate->members[i].is_summed)
			calls_add_sums(estimate, &estimate->members[i]);
	testimony_take_counts(estimate, evidence);
	solver_solve(estimate->solver);
}

/* A loop that is counted from further out may have many more iterations than its own rate says. */
static double find_untimed_excess(const Estimate *estimate, const Member *member, guint loop)
{
	Measure timed = member->loops[loop].timed;

	if (!measure_is_known(timed))
		return 0;

	Measure all =
		solver_result(estimate->solver,
			      member_block_term(member, function_loop(member->code, loop)->header));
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
			if (second->members[i].loops)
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
		g_clear_pointer(&member->call_shares, g_array_unref);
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
	const Member *member = member_find(estimate, block.function);

	if (!member)
		return (Measure){ 0 };
	if (member->totals)
		return (Measure){ member->totals[block.block], 0, MEASURE_EXACT };
	return solver_result(estimate->solver, member_block_term(member, block.block));
}

Measure estimate_calls(const Estimate *estimate, guint function)
{
	const Member *member = member_find(estimate, function);

	return member && member->needs_network ? calls_find_result(estimate, member)
					       : (Measure){ 0 };
}

LoopCounts estimate_loop(const Estimate *estimate, guint function, guint loop)
{
	const Member *member = member_find(estimate, function);

	if (!member)
		return (LoopCounts){ .trips_spread = -1 };

	LoopCounts counts = member->loops[loop].counts;
	guint header = function_loop(member->code, loop)->header;
	counts.iterations = estimate_executions(estimate, (BlockId){ function, header });
	counts.entries = solver_result(estimate->solver, member_entries_term(member, loop));
	if (counts.trips.error >= SOLVER_LARGEST_ERROR) {
		counts.trips = (Measure){ 0 };
		counts.trips_spread = -1;
	}
	counts.trips = measure_better(
		counts.trips, solver_quotient(estimate->solver, member_block_term(member, header),
					      member_entries_term(member, loop)));
	return counts;
}

double estimate_trips_variation(const Estimate *estimate, guint function, guint loop)
{
	const Member *member = member_find(estimate, function);

	return member ? MAX(member->loops[loop].trips_variation, 0) : 0;
}

bool estimate_enters_loop(const Estimate *estimate, BlockId block, guint loop)
{
	const Member *member = member_find(estimate, block.function);

	return member && member_entries_term(member, loop).count != NO_INDEX &&
	       member->network.entries[loop] == member->network.blocks[block.block];
}
