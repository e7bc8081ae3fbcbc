/* cli/view/diff/comparison.h
 *
 * Two profiles of a program, loop by loop. A loop here is one of the source, with all the versions
 * that the compiler made of it, so that it is found again after a rebuild.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	const LoopView *hottest; /* NULL where the profile has no such loop. */
	Tally self;
	double share;
	double seconds;
	double vectorization;
	Measure cycles; /* For a source iteration, as is the bound, which is 0 if unknown. */
	double bound_cycles;
} LoopSide;

typedef enum {
	CHANGE_UNKNOWN, /* Too few samples, or a loop of one profile only. */
	CHANGE_NOISE,	/* Within what sampling explains. */
	CHANGE_FASTER,
	CHANGE_SLOWER,
} ChangeKind;

typedef struct {
	ChangeKind kind;
	double ratio;	   /* New over old. */
	double error;	   /* Relative. */
	const char *basis; /* "time", "share" or "cycles". */
} Change;

typedef struct {
	LoopSide before;
	LoopSide after;
	Change change;
} LoopComparison;

/* The code outside loops that was written in one function, wherever it was inlined. */
typedef struct {
	const char *name;
	Tally before;
	Tally after;
	double share; /* The greater of the two. */
	Change change;
} FunctionComparison;

typedef struct {
	const View *before;
	const View *after;
	/* Both cover a run from start to end, so their times can be compared. A window of a job
	 * that goes on has the same time however fast the job is. */
	bool are_whole_runs;
	Change total;
	GArray *loops;	      /* LoopComparison, hottest first. */
	GPtrArray *functions; /* FunctionComparison, likewise. */
} Comparison;

/* Borrows the views. */
Comparison *comparison_create(const View *before, const View *after);
void comparison_destroy(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_destroy)

/* Whether the job, or a loop that matters to it, is surely slower, and by more than a fraction. */
bool comparison_exceeds(const Comparison *comparison, double fraction);

/* "unknown", "noise", "faster" or "slower". */
const char *change_kind_name(ChangeKind kind);
