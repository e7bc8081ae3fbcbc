#include "cli/export/quickfix.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/json/parts.h"
#include "cli/text/format.h"
#include "cli/view/selection.h"
#include "cli/view/stacks/library.h"
#include "cli/view/stacks/outline.h"

#define USUAL_ROWS 20
#define LEAST_SHARE 0.01

typedef struct {
	const View *view;
	const ViewOptions *options;
	const AnnotationRequest *request;
	GHashTable *functions;
} Printer;

typedef struct {
	const char *file;
	guint line;
	guint column; /* 0 if unknown. */
} Spot;

static bool is_wanted(const Printer *printer, const FunctionView *function, Spot spot, Tally time)
{
	const char *file = printer->request->file;

	return spot.line && g_hash_table_contains(printer->functions, function) &&
	       (!file || selection_file_matches(spot.file, file)) &&
	       (printer->options->top || view_share(printer->view, time) >= LEAST_SHARE);
}

G_GNUC_PRINTF(3, 4)
static void print_note(const Printer *printer, Spot spot, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *note = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *line = g_strdup_printf(
		"%s:%u:%u: note: %s",
		source_file_path(sources_find(printer->request->sources, spot.file)), spot.line,
		MAX(spot.column, 1), note);
	g_autofree char *printable = text_printable(line);

	puts(printable);
}

static void print_advice(const Printer *printer, const LoopView *loop, Spot statement)
{
	g_autoptr(json_t) figures = json_from_loop(printer->view, loop);
	const json_t *list = json_object_get(figures, "advice");

	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *advice = json_array_get(list, i);
		Spot spot = { json_string_value(json_object_get(advice, "file")),
			      (guint)json_integer_value(json_object_get(advice, "line")), 0 };

		print_note(printer, spot.file && spot.line ? spot : statement, "loop %u: %s",
			   loop->id, json_string_value(json_object_get(advice, "text")));
	}
}

static bool print_loop(const Printer *printer, const LoopView *loop)
{
	const Location *statement = function_location(loop->function->code, loop->loop->statement);
	Spot spot = { loop->file, loop->line, statement ? statement->column : 0 };

	if (!is_wanted(printer, loop->function, spot, loop->total))
		return false;
	print_note(printer, spot, "loop %u takes %s of the %s, %s in its own code", loop->id,
		   format_share(view_share(printer->view, loop->total)).text,
		   format_weight_noun(printer->view),
		   format_share(view_share(printer->view, loop->self)).text);
	print_advice(printer, loop, spot);
	return true;
}

static void print_calls(const Printer *printer, const GPtrArray *calls, const char *verb)
{
	guint left = view_options_limit(printer->options, USUAL_ROWS, calls->len);

	for (guint i = 0; i < calls->len && left > 0; i++) {
		const LibraryCall *call = calls->pdata[i];
		Spot spot = { call->file, call->line, 0 };

		if (!is_wanted(printer, call->caller, spot, call->time))
			continue;
		print_note(printer, spot, "%s %s %s of the time", call->callee, verb,
			   format_share(view_share(printer->view, call->time)).text);
		left--;
	}
}

void quickfix_print(const View *view, const ViewOptions *options, const AnnotationRequest *request,
		    const GPtrArray *functions)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) loops = outline_list_work_loops(view);
	g_autoptr(GPtrArray) drivers = outline_find_driving_loops(view);
	Printer printer = { view, options, request, wanted };

	for (guint i = 0; i < functions->len; i++)
		g_hash_table_add(wanted, functions->pdata[i]);
	for (guint i = 0; i < drivers->len; i++)
		if (!g_ptr_array_find(loops, drivers->pdata[i], NULL))
			g_ptr_array_add(loops, drivers->pdata[i]);
	guint left = view_options_limit(options, USUAL_ROWS, loops->len);

	for (guint i = 0; i < loops->len && left > 0; i++)
		left -= print_loop(&printer, loops->pdata[i]);
	print_calls(&printer, view->stacks.library_calls, "takes");
	print_calls(&printer, view->stacks.waits, "waits for");
}
