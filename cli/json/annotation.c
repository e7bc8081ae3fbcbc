#include "cli/json/documents.h"
#include "cli/json/parts.h"
#include "cli/view/source/assembly.h"

static json_t *convert_lines(const View *view, const Listing *listing, const SourceFile *source)
{
	json_t *list = json_array();

	for (guint i = 0; i < listing->lines->len; i++) {
		const ListedLine *line = &g_array_index(listing->lines, ListedLine, i);
		json_t *object = json_object();

		json_put(object, "line", json_from_nonzero(line->line));
		json_put(object, "self", json_from_share(view, line->self));
		json_put(object, "total", json_from_share(view, line->total));
		json_put(object, "text", json_from_bytes(source_file_line(source, line->line)));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *convert_files(const View *view, const AnnotationRequest *request,
			     const FunctionView *function)
{
	g_autoptr(GPtrArray) listings = annotation_create_listings(request, &function, 1);
	json_t *list = json_array();

	for (guint i = 0; i < listings->len; i++) {
		const Listing *listing = g_ptr_array_index(listings, i);
		const SourceFile *source = sources_find(request->sources, listing->file);
		g_autofree char *note = source_file_note(source, listing->module->row);
		json_t *object = json_object();

		json_put(object, "file", json_from_bytes(listing->file));
		json_put(object, "note", json_from_bytes(note));
		json_put(object, "lines", convert_lines(view, listing, source));
		json_put(object, "loops", json_from_list(view, listing->loops, json_from_loop));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *convert_instructions(const View *view, const FunctionView *function)
{
	g_autoptr(GArray) rows = assembly_create(function);
	json_t *list = json_array();

	for (guint i = 0; i < rows->len; i++) {
		const AssemblyRow *row = &g_array_index(rows, AssemblyRow, i);
		const Location *location = row->location;
		const LoopView *loop =
			row->block ? function_view_loop_of(function, row->block) : NULL;
		g_autofree char *text = assembly_row_text(function, row);
		json_t *object = json_object();

		json_put(object, "address", json_from_address(row->address));
		json_put(object, "text", json_from_bytes(text));
		json_put(object, "file",
			 json_from_bytes(location ? function_string(function->code, location->file)
						  : NULL));
		json_put(object, "line", json_from_nonzero(location ? location->line : 0));
		json_put(object, "loop", json_from_loop_id(loop));
		json_put(object, "self", json_from_share(view, row->self));
		json_put(object, "total", json_from_share(view, row->total));
		json_array_append_new(list, object);
	}
	return list;
}

json_t *json_from_annotation(const View *view, const AnnotationRequest *request,
			     const GPtrArray *functions)
{
	json_t *document = json_start_document(view);
	json_t *list = json_array();

	for (guint i = 0; i < functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(functions, i);
		json_t *object = json_from_function(view, function);

		json_put(object, "files", convert_files(view, request, function));
		if (request->assembly)
			json_put(object, "instructions", convert_instructions(view, function));
		json_array_append_new(list, object);
	}
	json_put(document, "functions", list);
	return document;
}
