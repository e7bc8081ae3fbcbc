#include "cli/json/comparison.h"

#include "cli/json/parts.h"

static json_t *convert_change(Change change)
{
	if (change.kind == CHANGE_UNKNOWN)
		return json_null();
	return json_pack("{ss sf sf ss}", "verdict", change_kind_name(change.kind), "ratio",
			 change.ratio, "error", change.error, "basis", change.basis);
}

static json_t *convert_side(const View *view, const LoopSide *side)
{
	const LoopView *loop = side->hottest;

	if (!loop)
		return json_null();

	json_t *object = json_object();
	json_put(object, "id", json_from_loop_id(loop));
	json_put(object, "function", json_from_bytes(loop->function->name));
	json_put(object, "file", json_from_bytes(loop->file));
	json_put(object, "line", json_from_nonzero(loop->line));
	json_put(object, "self", json_real(side->share));
	json_put(object, "seconds", view_is_timed(view) ? json_real(side->seconds) : json_null());
	json_put(object, "cycles_per_source_iteration", json_from_measure(side->cycles));
	json_put(object, "vectorization", json_real(side->vectorization));
	json_put(object, "bound",
		 side->bound_cycles > 0 ? json_real(side->bound_cycles) : json_null());
	return object;
}

static json_t *convert_functions(const Comparison *comparison)
{
	json_t *list = json_array();

	for (guint i = 0; i < comparison->functions->len; i++) {
		const FunctionComparison *row = comparison->functions->pdata[i];

		json_array_append_new(list,
				      json_pack("{so sf sf so}", "name", json_from_bytes(row->name),
						"old", view_share(comparison->before, row->before),
						"new", view_share(comparison->after, row->after),
						"change", convert_change(row->change)));
	}
	return list;
}

json_t *json_from_comparison(const Comparison *comparison)
{
	json_t *loops = json_array();

	for (guint i = 0; i < comparison->loops->len; i++) {
		const LoopComparison *loop = &g_array_index(comparison->loops, LoopComparison, i);

		json_array_append_new(
			loops, json_pack("{so so so}", "old",
					 convert_side(comparison->before, &loop->before), "new",
					 convert_side(comparison->after, &loop->after), "change",
					 convert_change(loop->change)));
	}
	return json_pack("{si so so so so so}", "schema", JSON_SCHEMA, "old",
			 json_start_document(comparison->before), "new",
			 json_start_document(comparison->after), "change",
			 convert_change(comparison->total), "loops", loops, "outside_loops",
			 convert_functions(comparison));
}
