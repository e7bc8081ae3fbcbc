#include "cli/text/sections/loop_model.h"

#include "cli/view/advice/advice.h"

const BodyView *loop_innermost_body(const View *view, const LoopView *loop)
{
	if (!loop_view_works_alone(loop))
		return NULL;
	const BodyView *body = view_loop_body(view, loop);

	return body->path_count ? body : NULL;
}

void loop_add_vector(Table *table, const View *view, const LoopView *loop)
{
	const BodyView *body = loop_innermost_body(view, loop);

	if (body)
		table_add(table, "%.0f%%", 100 * body->vectorization);
	else
		table_add(table, "%s", view->uarch ? "-" : "");
}

void loop_add_bound(Table *table, const View *view, const LoopView *loop)
{
	const BodyView *body = loop_innermost_body(view, loop);

	if (!body) {
		table_add(table, "%s", "");
		return;
	}
	const PathAnalysis *path = body->paths[0].analysis;
	const Bounds *bounds = &path->prediction->bounds;

	if (bounds->greatest == BOUND_RECURRENCE && measure_is_known(loop->counts.trips)) {
		g_autoptr(Diagnosis) diagnosis = view_diagnose(view, loop, 0);

		if (diagnosis->limit == LIMIT_OVERLAP) {
			table_add(table, "%5.1f %s", diagnosis->bound,
				  limit_name(diagnosis->limit));
			return;
		}
	}
	table_add(table, "%5.1f %s%s", bounds->overall, bound_kind_name(bounds->greatest),
		  path->metrics.calls ? " + calls" : "");
}

const char *bound_kind_name(BoundKind kind)
{
	static const char *const names[] = {
		[BOUND_FRONT_END] = "front end",
		[BOUND_DISPATCH] = "ports",
		[BOUND_DIVIDE] = "divider",
		[BOUND_RECURRENCE] = "recurrence",
	};

	return names[kind];
}

char *format_uarch(const View *view)
{
	return g_strconcat(uarch_display_name(view->uarch),
			   view->uarch_is_nearest ? " (the nearest model)" : "", NULL);
}
