/* cli/view/loop/timeline.h
 *
 * One path run through the modelled pipeline from empty, cycle by cycle, with the sums that
 * llvm-mca's views show.
 */
#pragma once

#include "cli/view/analysis.h"

/* The most runs of instructions that a timeline draws. */
#define TIMELINE_MAX_ROWS 10000

/* Mean cycles over the iterations that are drawn. */
typedef struct {
	double queued;
	double queued_ready;
	double until_retired;
} Waits;

typedef struct {
	const BodyView *body;
	const PathAnalysis *path;
	Trace *trace;
	guint drawn_iterations;	 /* The first of the trace's. */
	guint uops;		 /* In all iterations. */
	double block_throughput; /* Cycles for an iteration, were there no dependences. */

	/* Uops for an iteration: in all, and for each instruction. */
	double port_uops[UARCH_MAX_PORTS];
	double (*instruction_port_uops)[UARCH_MAX_PORTS];
	Waits *waits; /* One for each instruction. */
	Waits mean_waits;
} TimelineView;

/* Of the body's first path. With 0 iterations, straight code runs once, and a loop runs long enough
 * to settle while only its start is drawn. Fails past TIMELINE_MAX_ROWS. */
TimelineView *timeline_view_create(const View *view, const BodyView *body, guint iterations,
				   GError **error);
void timeline_view_destroy(TimelineView *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimelineView, timeline_view_destroy)
