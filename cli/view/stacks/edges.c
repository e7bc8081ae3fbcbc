#include "cli/view/stacks/edges.h"

#include "base/compare.h"
#include "base/ids.h"

typedef struct {
	const View *view;
	Ids *ids;
	GArray *edges;
} Collector;

static void add_edge(const Collector *collector, guint from, const FunctionView *callee, Tally time)
{
	const FrameRow *frame = from == NO_FRAME ? NULL : view_frame(collector->view, from);
	guint id = 0;

	if (!frame || frame->kind != FRAME_CALL || time.samples == 0)
		return;
	if (ids_add(collector->ids, (guint)frame->site, (guintptr)callee, &id)) {
		const SiteRow *site = view_frame_site(collector->view, frame);
		CallEdge edge = {
			view_function_at(collector->view, site), site->address, callee, { 0 }
		};

		g_array_append_val(collector->edges, edge);
	}
	tally_add(&g_array_index(collector->edges, CallEdge, id).time, time);
}

static gint compare_callers(gconstpointer a, gconstpointer b)
{
	const FunctionView *left = ((const CallEdge *)a)->caller;
	const FunctionView *right = ((const CallEdge *)b)->caller;

	return COMPARE(left, right);
}

GArray *call_edges_create(const View *view)
{
	g_autoptr(Ids) ids = ids_create();
	Collector collector = { view, ids, g_array_new(FALSE, FALSE, sizeof(CallEdge)) };

	for (guint number = 1; number <= view->profile->frames->len; number++) {
		const FrameRow *frame = view_frame(view, number);

		if (frame->kind == FRAME_CALL && !view->stacks.reentering_frames[number])
			add_edge(&collector, frame->caller,
				 view_function_at(view, view_frame_site(view, frame)),
				 view->stacks.through_frames[number]);
	}
	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);

		if (!sample->reenters)
			add_edge(&collector, sample->caller, sample->function, sample->self);
	}
	g_array_sort(collector.edges, compare_callers);
	return collector.edges;
}
