#include "cli/view/loop/timeline.h"

#include <math.h>

#include "base/error.h"

#define USUAL_ITERATIONS 100
#define USUAL_ROWS 30

static void sum_ports(TimelineView *timeline)
{
	const Trace *trace = timeline->trace;

	timeline->instruction_port_uops =
		g_malloc0_n(trace->instruction_count, sizeof(*timeline->instruction_port_uops));
	for (guint i = 0; i < trace->iterations * trace->instruction_count; i++) {
		for (guint port = 0; port < UARCH_MAX_PORTS; port++) {
			double uops = (double)trace->entries[i].port_uops[port] / trace->iterations;

			timeline->instruction_port_uops[i % trace->instruction_count][port] += uops;
			timeline->port_uops[port] += uops;
		}
	}
}

/* An operation on memory loads early and then waits for its other inputs. The views show that wait
 * first, as a wait, and then the whole latency. */
static void put_waits_first(TimelineView *timeline)
{
	const Trace *trace = timeline->trace;

	for (guint i = 0; i < trace->iterations * trace->instruction_count; i++) {
		const InstructionCost *cost =
			&timeline->path->prediction->costs[i % trace->instruction_count];
		TraceEntry *entry = &trace->entries[i];
		guint cycles = entry->executed - entry->issued;

		if (cost->loads && cost->latency && cycles > cost->latency) {
			entry->ready += cycles - cost->latency;
			entry->issued += cycles - cost->latency;
		}
	}
}

static void add_waits(Waits *waits, const TraceEntry *entry, guint count)
{
	waits->queued += (double)(entry->issued - entry->dispatched) / count;
	waits->queued_ready += (double)(entry->issued - entry->ready) / count;
	waits->until_retired += (double)(entry->retired - entry->executed - 1) / count;
}

static void sum_waits(TimelineView *timeline)
{
	const Trace *trace = timeline->trace;
	guint rows = timeline->drawn_iterations * trace->instruction_count;

	timeline->waits = g_new0(Waits, trace->instruction_count);
	for (guint i = 0; i < rows; i++) {
		add_waits(&timeline->waits[i % trace->instruction_count], &trace->entries[i],
			  timeline->drawn_iterations);
		add_waits(&timeline->mean_waits, &trace->entries[i], rows);
	}
}

static bool check_size(guint count, guint iterations, GError **error)
{
	if (count == 0)
		error_set(error, "cannot draw a timeline: the code has no path to model");
	else if (count > TIMELINE_MAX_ROWS)
		error_set(error,
			  "cannot draw a timeline of %u instructions: the limit is %u; leave out "
			  "--timeline",
			  count, TIMELINE_MAX_ROWS);
	else if (iterations > TIMELINE_MAX_ROWS / count)
		error_set(error,
			  "cannot draw %u iterations of %u instructions: the limit is %u rows; use "
			  "--iterations %u or fewer",
			  iterations, count, TIMELINE_MAX_ROWS, TIMELINE_MAX_ROWS / count);
	else
		return true;
	return false;
}

TimelineView *timeline_view_create(const View *view, const BodyView *body, guint iterations,
				   GError **error)
{
	const PathAnalysis *path = body->path_count ? body->paths[0].analysis : NULL;
	guint count = path ? path->code.count : 0;

	if (!check_size(count, iterations, error) || count == 0)
		return NULL;
	TimelineView *timeline = g_new0(TimelineView, 1);
	const Bounds *bounds = &path->prediction->bounds;

	timeline->body = body;
	timeline->path = path;
	timeline->drawn_iterations = MAX(iterations, 1);
	if (!iterations && body->loop) {
		timeline->drawn_iterations =
			MIN(MAX(USUAL_ROWS / count, 2), TIMELINE_MAX_ROWS / count);
		iterations = USUAL_ITERATIONS;
	}
	timeline->trace = model_trace(view_model(view), &path->code, MAX(iterations, 1));
	timeline->uops = (guint)lround(bounds->uops) * timeline->trace->iterations;
	timeline->block_throughput = MAX(MAX(bounds->front_end, bounds->dispatch), bounds->divide);
	put_waits_first(timeline);
	sum_ports(timeline);
	sum_waits(timeline);
	return timeline;
}

void timeline_view_destroy(TimelineView *timeline)
{
	if (!timeline)
		return;
	trace_destroy(timeline->trace);
	g_free(timeline->instruction_port_uops);
	g_free(timeline->waits);
	g_free(timeline);
}
