#include "analyze/counts/calls.h"

#include <math.h>

/* The share of a function's time whose calls may be left out, and the error for each unit of it. */
#define MOST_LEFT_OUT 0.1
#define LEFT_OUT_ERROR 2
/* What was not seen in N samples has, 95 times in 100, a share below this over N. */
#define UNSEEN_SAMPLES 3.0
#define UNMET_CALLS_ERROR 1.5

typedef struct {
	BlockId site;
	Measure calls; /* For each execution of that. */
} Share;

static const Caller *caller_at(const Member *member, guint index)
{
	return &g_array_index(member->census->callers, Caller, index);
}

static bool is_same_block(BlockId block, BlockId other)
{
	return block.function == other.function && block.block == other.block;
}

/* The call may lead elsewhere for whole stretches that no burst has met. The samples show how much
 * time those can hold, and their calls may well be the quicker ones. */
static double find_unmet_error(const Evidence *row, double time_share)
{
	double call_share = MIN(row->sums.y / row->sums.x, 1);

	return hypot(MAX(call_share / time_share - 1, 0),
		     UNMET_CALLS_ERROR * MIN(1 - time_share, UNSEEN_SAMPLES / row->sums.count));
}

void calls_note_share(Member *callee, const Evidence *row)
{
	Share share = { row->key.per, evidence_ratio(row) };
	double own_weight = 0;
	double all_weight = 0;

	for (guint i = 0; i < callee->census->callers->len; i++) {
		if (!is_same_block(caller_at(callee, i)->place.id, share.site))
			continue;
		own_weight += caller_at(callee, i)->time.weight;
		all_weight += caller_at(callee, i)->site_time->weight;
	}
	if (share.calls.value <= 0 || own_weight <= 0)
		return;
	share.calls.error =
		hypot(share.calls.error, find_unmet_error(row, own_weight / all_weight));
	callee->call_shares = callee->call_shares ?: g_array_new(FALSE, FALSE, sizeof(Share));
	g_array_append_val(callee->call_shares, share);
}

static gint find_share(const Member *member, BlockId site)
{
	for (guint i = 0; member->call_shares && i < member->call_shares->len; i++)
		if (is_same_block(g_array_index(member->call_shares, Share, i).site, site))
			return (gint)i;
	return NO_INDEX;
}

static bool is_taken(const Estimate *estimate, const Member *member, const Caller *caller,
		     bool takes_minor)
{
	return member_find(estimate, caller->place.id.function) &&
	       (takes_minor || census_caller_is_major(member->census, caller)) &&
	       (find_share(member, caller->place.id) != NO_INDEX ||
		place_calls(caller->place, member->code));
}

/* Of a sum over the callers that are taken; infinite if they are too few. */
static double find_error(const Estimate *estimate, const Member *member, bool takes_minor)
{
	double samples = member->census->whole.total.samples;
	double left_out = member->census->uncalled.samples;

	for (guint i = 0; i < member->census->callers->len; i++)
		if (!is_taken(estimate, member, caller_at(member, i), takes_minor))
			left_out += caller_at(member, i)->time.samples;
	return samples >= 1 && left_out <= MOST_LEFT_OUT * samples
		       ? (UNSEEN_SAMPLES + LEFT_OUT_ERROR * left_out) / samples
		       : INFINITY;
}

bool calls_can_be_summed(const Estimate *estimate, const Member *member)
{
	return member->census->whole.total.samples * SOLVER_LARGEST_ERROR > UNSEEN_SAMPLES &&
	       find_error(estimate, member, true) < SOLVER_LARGEST_ERROR;
}

/* A share stands for all the calls in its block. */
static void add_sum(Estimate *estimate, const Member *member, gint total, bool takes_minor)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(gint));
	g_autoptr(GHashTable) shares = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < member->census->callers->len; i++) {
		BlockId site = caller_at(member, i)->place.id;
		gint share = find_share(member, site);

		if (!is_taken(estimate, member, caller_at(member, i), takes_minor) ||
		    (share != NO_INDEX && !g_hash_table_add(shares, GINT_TO_POINTER(share))))
			continue;

		Term runs = member_block_term(&estimate->members[site.function], site.block);
		Term calls = runs;
		if (runs.count == NO_INDEX)
			return;
		if (share != NO_INDEX) {
			calls = (Term){ (gint)solver_add_count(estimate->solver), NOT_A_BLOCK };
			solver_add_ratio(estimate->solver, calls, runs,
					 g_array_index(member->call_shares, Share, share).calls);
		}
		g_array_append_val(parts, calls.count);
	}
	solver_add_sum(estimate->solver, total, parts, find_error(estimate, member, takes_minor));
}

static bool has_minor_callers(const Member *member)
{
	for (guint i = 0; i < member->census->callers->len; i++)
		if (!census_caller_is_major(member->census, caller_at(member, i)))
			return true;
	return false;
}

static bool takes_every_caller(const Estimate *estimate, const Member *member)
{
	for (guint i = 0; i < member->census->callers->len; i++)
		if (!is_taken(estimate, member, caller_at(member, i), true))
			return false;
	return true;
}

/* One caller with no count leaves the whole sum unknown, so there is a second without the minor. */
void calls_add_sums(Estimate *estimate, Member *member)
{
	add_sum(estimate, member, member->network.calls, true);
	if (!has_minor_callers(member))
		return;
	if (isfinite(find_error(estimate, member, false)))
		add_sum(estimate, member, member->network.calls, false);
	if (takes_every_caller(estimate, member)) {
		member->all_calls = (gint)solver_add_count(estimate->solver);
		add_sum(estimate, member, member->all_calls, true);
	}
}

Measure calls_find_result(const Estimate *estimate, const Member *member)
{
	Measure own = solver_result(estimate->solver, (Term){ member->network.calls, NOT_A_BLOCK });

	return own.source == MEASURE_PMU || member->totals || !has_minor_callers(member)
		       ? own
		       : solver_result(estimate->solver, (Term){ member->all_calls, NOT_A_BLOCK });
}
