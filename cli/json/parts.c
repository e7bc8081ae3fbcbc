#include "cli/json/parts.h"

#include "cli/json/counts.h"
#include "cli/json/paths.h"
#include "cli/view/counts.h"

json_t *json_start_document(const View *view)
{
	json_t *document = json_object();

	json_put(document, "schema", json_integer(JSON_SCHEMA));
	json_put(document, "event", json_string(profile_event_name(view->session->event)));
	json_put(document, "samples", json_integer((json_int_t)view->total.samples));
	json_put(document, "lost", json_integer((json_int_t)view->session->lost));
	json_put(document, "complete", json_boolean(view->session->complete));
	json_put(document, "cpu_seconds",
		 view_is_timed(view) ? json_real(view_seconds(view, view->total)) : json_null());
	return document;
}

json_t *json_from_list(const View *view, const GPtrArray *items, JsonItemFunc *convert)
{
	json_t *list = json_array();

	for (guint i = 0; i < items->len; i++)
		json_array_append_new(list, convert(view, g_ptr_array_index(items, i)));
	return list;
}

json_t *json_from_share(const View *view, Tally tally)
{
	return json_real(view_share(view, tally));
}

static json_t *json_from_total(const View *view, Tally total)
{
	return view->stacks.taken ? json_from_share(view, total) : json_null();
}

json_t *json_from_measure(Measure measure)
{
	if (!measure_is_known(measure))
		return json_null();
	return json_pack("{so so ss}", "value", json_real(measure.value) ?: json_null(), "error",
			 json_real(measure.error) ?: json_null(), "source",
			 measure_source_name(measure.source));
}

json_t *json_from_loop_id(const LoopView *loop)
{
	return json_from_nonzero(loop ? loop->id : 0);
}

json_t *json_from_function_code(const FunctionView *function)
{
	const Function *code = function->code;
	json_t *object = json_object();
	json_t *aliases = json_array();

	for (char **alias = code->aliases; *alias; alias++)
		json_array_append_new(aliases, json_from_bytes(*alias));
	json_put(object, "name", json_from_bytes(function->name));
	json_put(object, "aliases", aliases);
	json_put(object, "module", json_from_bytes(function->module->row->path));
	json_put(object, "address", function->known ? json_from_address(code->entry) : json_null());
	json_put(object, "file", json_from_bytes(code->file));
	json_put(object, "line", json_from_nonzero(code->line));
	return object;
}

json_t *json_from_function(const View *view, const void *item)
{
	const FunctionView *function = item;
	json_t *object = json_from_function_code(function);

	json_put(object, "samples", json_integer((json_int_t)function->self.samples));
	json_put(object, "self", json_from_share(view, function->self));
	json_put(object, "calls", json_from_measure(function->calls));
	json_put(object, "instructions_run",
		 json_from_measure(counts_instructions(function->instructions)));
	json_put(object, "ipc",
		 json_from_measure(counts_ipc(view, function->instructions, function->self)));
	json_put(object, "total", json_from_total(view, function->total));
	return object;
}

json_t *json_from_loop_code(const LoopView *loop)
{
	json_t *object = json_object();

	json_put(object, "id", json_from_loop_id(loop));
	json_put(object, "parent", json_from_loop_id(loop->parent));
	json_put(object, "function", json_from_bytes(loop->function->name));
	json_put(object, "source_function", json_from_bytes(loop_view_function_name(loop)));
	json_put(object, "module", json_from_bytes(loop->function->module->row->path));
	json_put(object, "address", json_from_address(loop->address));
	json_put(object, "level", json_string(loop_level_name(loop->level)));
	json_put(object, "irreducible", json_boolean(loop->loop->irreducible));
	json_put(object, "file", json_from_bytes(loop->file));
	json_put(object, "line", json_from_nonzero(loop->line));
	json_put(object, "first_line", json_from_nonzero(loop->first_line));
	json_put(object, "last_line", json_from_nonzero(loop->last_line));
	return object;
}

json_t *json_from_loop(const View *view, const void *item)
{
	const LoopView *loop = item;
	json_t *object = json_from_loop_code(loop);

	json_put(object, "self", json_from_share(view, loop->self));
	json_put(object, "nest", json_from_share(view, loop->nest));
	json_put(object, "total", json_from_total(view, loop->total));
	json_put_loop_counts(object, view, loop);
	json_put_loop_analysis(object, view, loop);
	return object;
}

static void *convert_loop(const View *view, const LoopView *loop, G_GNUC_UNUSED const void *context)
{
	return json_from_loop(view, loop);
}

json_t *json_from_values(GPtrArray *values)
{
	json_t *list = json_array();

	for (guint i = 0; i < values->len; i++)
		json_array_append_new(list, values->pdata[i]);
	g_ptr_array_unref(values);
	return list;
}

json_t *json_from_loops(const View *view, const GPtrArray *loops)
{
	return json_from_values(view_map_loops(view, loops, convert_loop, NULL));
}

const json_t *json_find_figure(const json_t *loop, const char *member, const char *part)
{
	const json_t *value = json_object_get(loop, member);

	if (json_is_array(value))
		value = json_array_get(value, 0);
	return part ? json_object_get(value, part) : value;
}
