#include "analyze/counts/solver.h"

#include <math.h>

#define MAX_SWEEPS 64
#define NO_LABEL G_MAXUINT

/* A count is a multiple of the measurement that it stems from, its root. Counts with one root share
 * that root's error, which must not be taken twice when they are subtracted or divided. */
typedef struct {
	double value;
	double own_error;
	double root_error;
	gint root;
	MeasureSource source;
	guint label;
} Count;

typedef struct {
	Term term;
	Term per;
	Measure ratio;
} Ratio;

/* Its members are the total, and then the parts. */
typedef struct {
	guint first_member;
	guint member_count;
	double error;
} Sum;

struct Solver {
	GArray *counts;
	GArray *ratios;
	GArray *sums;
	GArray *members;
	bool improved;
};

Solver *solver_create(void)
{
	Solver solver = { g_array_new(FALSE, TRUE, sizeof(Count)),
			  g_array_new(FALSE, FALSE, sizeof(Ratio)),
			  g_array_new(FALSE, FALSE, sizeof(Sum)),
			  g_array_new(FALSE, FALSE, sizeof(gint)), false };

	return g_memdup2(&solver, sizeof(solver));
}

void solver_destroy(Solver *solver)
{
	g_array_unref(solver->counts);
	g_array_unref(solver->ratios);
	g_array_unref(solver->sums);
	g_array_unref(solver->members);
	g_free(solver);
}

guint solver_add_count(Solver *solver)
{
	return g_array_set_size(solver->counts, solver->counts->len + 1)->len - 1;
}

static Count *count_at(const Solver *solver, gint index)
{
	return &g_array_index(solver->counts, Count, index);
}

static double error_of(const Count *count)
{
	return hypot(count->own_error, count->root_error);
}

static void offer(Solver *solver, gint index, Count offered)
{
	Count *count = count_at(solver, index);
	double to_beat = count->source ? 0.99 * error_of(count) : SOLVER_LARGEST_ERROR;

	if (offered.source && isfinite(offered.value) && offered.value >= 0 &&
	    error_of(&offered) < to_beat) {
		*count = offered;
		solver->improved = true;
	}
}

void solver_measure(Solver *solver, Term term, Measure measure)
{
	if (term.count >= 0)
		offer(solver, term.count,
		      (Count){ measure.value, 0, measure.error, term.count, measure.source,
			       term.label });
}

void solver_add_ratio(Solver *solver, Term term, Term per, Measure ratio)
{
	if (term.count >= 0 && per.count >= 0 && term.count != per.count && measure_is_known(ratio))
		g_array_append_vals(solver->ratios, &(Ratio){ term, per, ratio }, 1);
}

void solver_add_sum(Solver *solver, gint total, const GArray *parts, double error)
{
	if (total < 0 || parts->len == 0 || (parts->len == 1 && *(gint *)parts->data == total))
		return;
	g_array_append_vals(solver->sums, &(Sum){ solver->members->len, parts->len + 1, error }, 1);
	g_array_append_val(solver->members, total);
	g_array_append_vals(solver->members, parts->data, parts->len);
}

static void carry(Solver *solver, Term to, Term from, Measure factor)
{
	Count count = *count_at(solver, from.count);

	if (!count.source)
		return;
	count.value *= factor.value;
	count.own_error = hypot(count.own_error, factor.error);
	count.source = factor.source;
	count.label = to.label;
	offer(solver, to.count, count);
}

static void apply_ratio(Solver *solver, const Ratio *ratio)
{
	Measure inverse = ratio->ratio;

	carry(solver, ratio->term, ratio->per, ratio->ratio);
	if (inverse.value > 0) {
		inverse.value = 1 / inverse.value;
		carry(solver, ratio->per, ratio->term, inverse);
	}
}

/* Errors add up plainly, since the members may not be independent. */
static void solve_sum_for(Solver *solver, const Sum *sum, guint wanted)
{
	const gint *members = &g_array_index(solver->members, gint, sum->first_member);
	Count result = *count_at(solver, members[wanted == 0]);
	double value = 0;
	double own_doubt = 0;
	double whole_doubt = 0;
	bool one_root = true;
	bool exact = sum->error == 0;

	for (guint i = 0; i < sum->member_count; i++) {
		const Count *member = count_at(solver, members[i]);

		if (i == wanted)
			continue;
		value += wanted == 0 || i == 0 ? member->value : -member->value;
		own_doubt += member->value * hypot(member->own_error, sum->error);
		whole_doubt += member->value * hypot(error_of(member), sum->error);
		one_root &= member->root == result.root;
		exact &= member->source == MEASURE_EXACT;
	}
	if (value <= 0 && whole_doubt > 0)
		return;
	result.value = value;
	result.own_error = one_root && value > 0 ? own_doubt / value : 0;
	if (!one_root) {
		result.root = members[wanted];
		result.root_error = value > 0 ? whole_doubt / value : 0;
	}
	result.source = exact ? MEASURE_EXACT : MEASURE_FLOW;
	result.label = NO_LABEL;
	offer(solver, members[wanted], result);
}

/* Only the member that is least well known can gain from the others. */
static void apply_sum(Solver *solver, const Sum *sum)
{
	const gint *members = &g_array_index(solver->members, gint, sum->first_member);
	guint unknown_count = 0;
	guint weakest = 0;
	double most_doubt = -1;

	for (guint i = 0; i < sum->member_count; i++) {
		const Count *member = count_at(solver, members[i]);
		double doubt = member->source ? member->value * error_of(member) : INFINITY;

		unknown_count += !member->source;
		if (doubt > most_doubt) {
			most_doubt = doubt;
			weakest = i;
		}
	}
	if (unknown_count <= 1)
		solve_sum_for(solver, sum, weakest);
}

void solver_solve(Solver *solver)
{
	guint sum_count = solver->sums->len;

	/* Sweeps go to and fro, so that a count runs down a long chain in one or two. */
	for (guint sweep = 0; sweep < MAX_SWEEPS && solver->improved; sweep++) {
		solver->improved = false;
		for (guint i = 0; i < solver->ratios->len; i++)
			apply_ratio(solver, &g_array_index(solver->ratios, Ratio, i));
		for (guint i = 0; i < sum_count; i++)
			apply_sum(solver, &g_array_index(solver->sums, Sum,
							 sweep % 2 ? sum_count - 1 - i : i));
	}
}

Measure solver_result(const Solver *solver, Term term)
{
	const Count *count = term.count < 0 ? NULL : count_at(solver, term.count);

	if (!count || !count->source)
		return (Measure){ 0 };

	bool is_pooled = count->source == MEASURE_PMU || count->source == MEASURE_EXACT;
	return (Measure){ count->value, error_of(count),
			  is_pooled || count->label == term.label ? count->source : MEASURE_FLOW };
}

Measure solver_quotient(const Solver *solver, Term term, Term per)
{
	Measure quotient = measure_divide(solver_result(solver, term), solver_result(solver, per));

	if (!measure_is_known(quotient))
		return quotient;

	const Count *above = count_at(solver, term.count);
	const Count *below = count_at(solver, per.count);
	if (above->root == below->root)
		quotient.error = above == below ? 0 : hypot(above->own_error, below->own_error);
	return quotient.error < SOLVER_LARGEST_ERROR ? quotient : (Measure){ 0 };
}
