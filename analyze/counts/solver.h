/* analyze/counts/solver.h
 *
 * Unknown counts, tied together by sums and ratios. Starting from those that were measured, it
 * finds for each the way with the least error.
 */
#pragma once

#include "analyze/counts/measure.h"

/* A count less certain than this says nothing. */
#define SOLVER_LARGEST_ERROR 0.5

typedef struct Solver Solver;

Solver *solver_create(void);
void solver_destroy(Solver *solver);

guint solver_add_count(Solver *solver);

/* Several things may share a count. `label` names the one that a measurement was of. */
typedef struct {
	gint count; /* Negative for none: then whatever it is given to is ignored. */
	guint label;
} Term;

void solver_measure(Solver *solver, Term term, Measure measure);
/* `term` is `ratio` times `per`. */
void solver_add_ratio(Solver *solver, Term term, Term per, Measure ratio);
/* `parts` are gint counts. The sum holds to within a relative `error`. */
void solver_add_sum(Solver *solver, gint total, const GArray *parts, double error);

void solver_solve(Solver *solver);

/* Its source is flow, unless this very term was measured. */
Measure solver_result(const Solver *solver, Term term);
/* Without the error that the two have in common. */
Measure solver_quotient(const Solver *solver, Term term, Term per);
