/* cli/view/advice/advice.h
 *
 * The diagnosis of a View's loops, and what each change would gain the whole job.
 */
#pragma once

#include "analyze/advice/advice.h"
#include "cli/view/view.h"

/* A loop with less of the time than this has no bearing on the job's figures. */
#define LEAST_DIAGNOSED_SHARE 0.002
/* Of the job's time, for advice to be worth listing. */
#define LEAST_SAVED_SHARE 0.02

typedef struct {
	const char *kind;
	char *text;
	double gain; /* For the loop; 0 if it cannot be told. */
	GainBasis basis;
	double saved_share;   /* Of the job's time; 0 if it cannot be told. */
	const LoopView *loop; /* NULL for advice on the job as a whole. */
	const char *file;     /* NULL and 0 if unknown. */
	guint line;
	bool is_for_build;
	bool is_for_callees;	/* It is about time that is in the loop's `total` alone. */
	guint other_loop_count; /* In the job's list: those that the same change serves. */
} Tip;

/* "model", "ceiling" or "guess"; NULL for a gain that cannot be told. */
const char *tip_basis_name(const Tip *tip);
/* The job's speed-up; 0 if it cannot be told. */
double tip_job_gain(const Tip *tip);

/* Appends advice on no one loop, whose gain follows from its `saved_share`. */
void tips_add_for_job(GArray *tips, Tip tip);

/* Code that is not the user's to change gets no advice. */
Diagnosis *view_diagnose(const View *view, const LoopView *loop, DiagnoseFlags flags);

/* Arrays of Tips, the greatest gain first. A loop's are those of its diagnosis, and those on the
 * libraries that it calls. The job's leave out what would gain it next to nothing. */
GArray *view_loop_tips(const View *view, const LoopView *loop, const Diagnosis *diagnosis);
GArray *view_job_tips(const View *view);
