#include "cli/json/code.h"

#include <stdio.h>

static json_t *convert_outside_loops(const View *view, const FunctionView *function, bool in_detail)
{
	const BodyView *body = view_outside_loops(view, function);

	if (body->path_count == 0)
		return json_null();
	json_t *object = json_from_path(body, &body->paths[0]);

	if (in_detail)
		json_put_path_details(object, view, body, body->paths[0].analysis);
	return object;
}

static json_t *convert_function(const View *view, const FunctionView *function, bool in_detail)
{
	json_t *object = view->is_static ? json_from_function_code(function)
					 : json_from_function(view, function);

	json_put(object, "instructions",
		 json_from_nonzero(function_count_instructions(function->code)));
	json_put(object, "outside_loops", convert_outside_loops(view, function, in_detail));
	return object;
}

static json_t *convert_loop(const View *view, const LoopView *loop, bool in_detail)
{
	json_t *object = view->is_static ? json_from_loop_code(loop) : json_from_loop(view, loop);
	const BodyView *body = view_loop_body(view, loop);

	if (view->is_static)
		json_put_loop_analysis(object, view, loop);
	for (guint i = 0; in_detail && i < body->path_count; i++)
		json_put_path_details(json_array_get(json_object_get(object, "paths"), i), view,
				      body, body->paths[i].analysis);
	return object;
}

static void append_loops(json_t *list, const View *view, const Subject *subject)
{
	g_autoptr(GPtrArray) loops = subject_rank_loops(view, subject->function);

	for (guint i = 0; i < loops->len; i++)
		if (!subject->loop || subject->loop == loops->pdata[i])
			json_array_append_new(list, convert_loop(view, loops->pdata[i], true));
}

json_t *json_from_subject(const View *view, const Subject *subject)
{
	json_t *document = json_start_document(view);

	json_put_uarch(document, view);
	if (subject->loop) {
		json_put(document, "loop", convert_loop(view, subject->loop, true));
	} else {
		json_t *loops = json_array();

		append_loops(loops, view, subject);
		json_put(document, "function", convert_function(view, subject->function, true));
		json_put(document, "loops", loops);
	}
	if (subject->timeline)
		json_put(document, "timeline", json_from_timeline(view, subject->timeline));
	return document;
}

static json_t *start_static_document(const View *view)
{
	json_t *document = json_object();

	json_put(document, "schema", json_integer(JSON_SCHEMA));
	json_put(document, "module", json_from_bytes(view->all_modules[0].row->path));
	json_put(document, "note", json_from_bytes(view->all_modules[0].row->note));
	json_put_uarch(document, view);
	return document;
}

json_t *json_from_static_subjects(const View *view, const GPtrArray *subjects)
{
	json_t *document = start_static_document(view);
	json_t *functions = json_array();
	json_t *loops = json_array();

	for (guint i = 0; i < subjects->len; i++) {
		const Subject *subject = g_ptr_array_index(subjects, i);
		json_t *function = convert_function(view, subject->function, true);

		if (subject->timeline)
			json_put(function, "timeline", json_from_timeline(view, subject->timeline));
		json_array_append_new(functions, function);
		append_loops(loops, view, subject);
	}
	json_put(document, "loops", loops);
	json_put(document, "functions", functions);
	return document;
}

/* Elements of the two lists, each after ",\n". */
typedef struct {
	GString *loops;
	GString *functions;
	bool has_printed_loop;
} Elements;

/* Takes the value. */
static void append_element(GString *text, json_t *value)
{
	g_string_append(text, ",\n");
	json_append_compact(text, value);
	json_decref(value);
}

static gpointer convert_view(const View *view)
{
	Elements *elements = g_new0(Elements, 1);

	elements->loops = g_string_new(NULL);
	elements->functions = g_string_new(NULL);
	for (guint i = 0; i < view->loops->len; i++)
		append_element(elements->loops, convert_loop(view, view->loops->pdata[i], false));
	append_element(elements->functions,
		       convert_function(view, view->functions->pdata[0], false));
	return elements;
}

/* Prints the loops, and keeps the functions, which are far shorter, for the end. */
static bool take_elements(gpointer result, gpointer context)
{
	g_autofree Elements *part = result;
	g_autoptr(GString) loops = part->loops;
	g_autoptr(GString) functions = part->functions;
	Elements *whole = context;

	if (loops->len)
		fputs(loops->str + !whole->has_printed_loop, stdout);
	whole->has_printed_loop |= loops->len > 0;
	g_string_append(whole->functions, functions->str + (whole->functions->len == 0));
	return !ferror(stdout);
}

void json_print_binary(Binary *binary)
{
	g_autoptr(json_t) document = start_static_document(binary_empty_view(binary));
	g_autoptr(GString) start = g_string_new(NULL);
	g_autoptr(GString) functions = g_string_new(NULL);
	Elements whole = { .functions = functions };

	json_append_compact(start, document);
	g_string_truncate(start, start->len - strlen("}"));
	printf("%s,\n\"loops\":[", start->str);
	binary_scan(binary, &(BinaryScan){ convert_view, take_elements, &whole });
	printf("\n],\n\"functions\":[%s\n]}\n", functions->str);
}
