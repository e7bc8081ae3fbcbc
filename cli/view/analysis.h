/* cli/view/analysis.h
 *
 * The static analysis of a View's loops and functions: their paths, metrics, predictions and
 * versions. Each is worked out when it is first asked for, and lives as long as the View.
 */
#pragma once

#include "analyze/versions/versions.h"
#include "cli/view/view.h"

typedef struct {
	const Path *route; /* Its blocks, and its share of the body's own time. */
	const PathAnalysis *analysis;
	double weight; /* In the body's means; equal without samples. A body's add up to 1. */
} PathView;

/* A loop without the loops inside it, or the part of a function outside its loops. */
typedef struct {
	const FunctionView *function;
	const LoopView *loop; /* NULL outside loops. */
	Tally self;
	double total_paths;
	/* The hottest first. There is none off x86-64, or past PATH_MAX_INSTRUCTIONS. */
	PathView paths[PATHS_MAX];
	guint path_count;

	/* Means over the paths; 0 if there is none. */
	double vectorization;
	double cycles; /* Predicted for one iteration. */
} BodyView;

/* Never NULL. */
const BodyView *view_loop_body(const View *view, const LoopView *loop);
const BodyView *view_outside_loops(const View *view, const FunctionView *function);

/* Works out the bodies of the loops with either share of the time, on several threads. */
void view_prepare_loops(const View *view, double least_self_share, double least_total_share);

/* It runs on any thread, with a copy of the View, and must change nothing that the copies share.
 * The bodies that it asks for are gone when it returns. */
typedef void *LoopFunc(const View *view, const LoopView *loop, const void *context);

/* What `visit` gives for each of these LoopViews. */
GPtrArray *view_map_loops(const View *view, const GPtrArray *loops, LoopFunc *visit,
			  const void *context);

typedef struct {
	VersionRole role;
	Factors factors;
	const LoopView *main;		     /* The loop itself, if it is the only version. */
	const LoopView *group[VERSIONS_MAX]; /* Every version, this one too. */
	guint group_count;
} VersionView;

const VersionView *view_loop_version(const View *view, const LoopView *loop);

/* Of the time in innermost loops, the part that is vectorized: each loop's, by its ratio. */
double view_vectorized_share(const View *view);

/* The time of one instruction. */
Tally function_view_time_of(const FunctionView *function, const Instruction *instruction);

/* Chooses the core to model, before any analysis is asked for. NULL is the profile's own. */
void view_set_uarch(View *view, const Uarch *uarch);
/* The View's one Model, for what-ifs and traces; NULL if it has no `uarch`. */
Model *view_model(const View *view);
/* Lends the View a Model, and with it a core, so that many Views can share one. */
void view_borrow_model(View *view, Model *model);

/* The View's cache of all the above. */
Analyses *analyses_create(void);
void analyses_destroy(Analyses *analyses);
