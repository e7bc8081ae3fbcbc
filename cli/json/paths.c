#include "cli/json/paths.h"

#include <math.h>

#include "cli/json/advice.h"

/* Whole numbers up to this are exact in every JSON reader. */
#define MAX_EXACT 9007199254740992.0

json_t *json_from_figure(double figure)
{
	return isfinite(figure) ? json_real(round(figure * 1e4) / 1e4) : json_null();
}

static json_t *convert_bounds(const Bounds *bounds)
{
	json_t *object = json_object();

	json_put(object, "front_end", json_from_figure(bounds->front_end));
	json_put(object, "dispatch", json_from_figure(bounds->dispatch));
	json_put(object, "divide", json_from_figure(bounds->divide));
	json_put(object, "recurrence", json_from_figure(bounds->recurrence));
	return object;
}

json_t *json_from_path(const BodyView *body, const PathView *path)
{
	const Metrics *metrics = &path->analysis->metrics;
	const Prediction *prediction = path->analysis->prediction;
	json_t *object = json_object();

	if (body->self.samples)
		json_put(object, "share", json_from_figure(path->route->share));
	json_put(object, "instructions", json_integer(metrics->instructions));
	json_put(object, "uops", json_integer(llround(prediction->bounds.uops)));
	json_put(object, "bytes", json_integer(metrics->size_bytes));
	json_put(object, "bytes_loaded", json_integer(metrics->bytes_loaded));
	json_put(object, "bytes_stored", json_integer(metrics->bytes_stored));
	json_put(object, "flop", json_integer(metrics->flop));
	json_put(object, "vectorization", json_from_figure(metrics_vectorization(metrics)));
	json_put(object, "cycles", json_from_figure(prediction->cycles));
	json_put(object, "bounds", convert_bounds(&prediction->bounds));
	json_put(object, "unknown_instructions", json_integer(prediction->unknown_count));
	return object;
}

void json_put_uarch(json_t *document, const View *view)
{
	json_put(document, "uarch", json_from_bytes(view->uarch ? uarch_name(view->uarch) : NULL));
	json_put(document, "uarch_is_nearest", json_boolean(view->uarch_is_nearest));
}

static json_t *convert_version(const VersionView *version)
{
	json_t *object = json_object();

	json_put(object, "role", json_string(version_role_name(version->role)));
	json_put(object, "main", json_from_loop_id(version->main));
	json_put(object, "source_iterations",
		 json_from_nonzero(version->factors.source_iterations));
	json_put(object, "vector_factor", json_from_nonzero(version->factors.vector));
	json_put(object, "unroll_factor", json_from_nonzero(version->factors.unroll));
	return object;
}

void json_put_loop_analysis(json_t *object, const View *view, const LoopView *loop)
{
	const BodyView *body = view_loop_body(view, loop);
	json_t *paths = json_array();

	for (guint i = 0; i < body->path_count; i++)
		json_array_append_new(paths, json_from_path(body, &body->paths[i]));
	json_put(object, "version", convert_version(view_loop_version(view, loop)));
	json_put(object, "path_count",
		 body->total_paths <= MAX_EXACT ? json_integer((json_int_t)body->total_paths)
						: json_real(body->total_paths));
	json_put(object, "paths", paths);
	json_put_loop_advice(object, view, loop);
}
