/* cli/view/job/summary.h
 *
 * The figures for a job as a whole: where its time goes, how it was built, and what the standard
 * rewrites of its loops could gain. Shares are of the job's time.
 */
#pragma once

#include "analyze/advice/build.h"
#include "cli/view/advice/advice.h"
#include "cli/view/job/balance.h"
#include "cli/view/job/category.h"

typedef struct {
	double gain;
	guint loops_for_most; /* The fewest that give 80% of it. */
} Potential;

/* Of the code that is the user's to change. */
typedef struct {
	Build hottest;
	double without_debug_info;
	double without_options; /* It has debug info, but that does not list them. */
	double below_o2;
	double without_march;
	double only_sse; /* Loops that use vector registers, and no AVX. */
} BuildSummary;

typedef struct {
	double categories[CATEGORY_COUNT];
	double in_page_faults; /* A part of CATEGORY_SYSTEM's. */
	double in_user_code;
	Potential potential[REWRITE_COUNT];
	double flow_complexity;	  /* What vectorizing the loops with several paths would gain. */
	double access_efficiency; /* NAN if no hot loop touches memory. */
	Balance balance;
	BuildSummary build;
} Summary;

Summary summary_of(const View *view);
/* False where loops have so little of the work that the functions tell more. */
bool view_is_about_loops(const View *view);
/* All but `only_sse`, with no loop analyzed. */
BuildSummary summary_of_build(const View *view);
/* Whether it uses vector registers, and no AVX. */
bool path_uses_only_sse(const PathAnalysis *path);
