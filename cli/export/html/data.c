#include "cli/export/html/data.h"

#include "base/parallel.h"
#include "cli/json/documents.h"
#include "cli/json/mix.h"
#include "cli/json/paths.h"
#include "cli/json/stacks.h"
#include "cli/session/summary.h"
#include "cli/text/sections/loop_model.h"
#include "cli/view/advice/advice.h"
#include "cli/view/name.h"
#include "cli/view/stacks/library.h"

/* How many functions have their code, and loops their analysis, unless --top says otherwise. */
#define USUAL_COUNT 50
#define LEAST_SELF_SHARE 0.001
/* A caller is worth showing only if much of the time passes through it. */
#define LEAST_TOTAL_SHARE 0.05
#define INSTRUCTIONS_FOR_EACH 600
#define LEAST_FRAME_SHARE 0.0005
#define SHORT_NAME_WIDTH 30
/* The browser wraps the lines. */
#define ANY_WIDTH G_MAXUINT

json_t *html_convert_recording(Terminal *terminal)
{
	static const char *const styles[] = {
		[STYLE_PLAIN] = "plain", [STYLE_HEADING] = "heading", [STYLE_FAINT] = "faint",
		[STYLE_WARM] = "warm",	 [STYLE_HOT] = "hot",	      [STYLE_ACCENT] = "accent",
	};
	g_auto(GStrv) lines = terminal_take_lines(terminal);
	json_t *list = json_array();

	for (char **line = lines; *line; line++) {
		json_t *runs = json_array();

		for (const char *rest = *line; *rest;) {
			Style style = STYLE_PLAIN;
			g_autofree char *text = terminal_next_run(&rest, &style);

			if (*text)
				json_array_append_new(runs, json_pack("[so]", styles[style],
								      json_from_bytes(text)));
		}
		json_array_append_new(list, runs);
	}
	return list;
}

static json_t *record_sections(const ExportRequest *request, guint width,
			       SectionFunc *const *sections)
{
	Page page = { request->view, request->options, terminal_create_recorder(width) };

	for (; *sections; sections++)
		(*sections)(&page);
	return html_convert_recording(page.terminal);
}

static json_t *convert_short_name(const char *whole)
{
	g_autofree char *valid = g_utf8_make_valid(whole, -1);
	g_autofree char *name = name_shorten(valid, SHORT_NAME_WIDTH);

	return json_from_bytes(name);
}

static guint wanted_count(const ExportRequest *request)
{
	return view_options_limit(request->options, USUAL_COUNT, G_MAXUINT);
}

/* For the elements of a hottest-first list in turn; `count` begins at 0. */
static bool is_wanted(const ExportRequest *request, Tally self, Tally total, guint *count)
{
	guint limit = wanted_count(request);
	bool is_hot = request->options->top ? self.samples > 0
					    : view_share(request->view, self) >= LEAST_SELF_SHARE;
	bool is_caller = view_share(request->view, total) >= LEAST_TOTAL_SHARE;
	bool wanted = (is_hot && *count < limit) || (is_caller && *count < limit + limit / 2);

	*count += wanted;
	return wanted;
}

/* Not so the kernel's, of which a profile has only names. */
static bool has_code(const FunctionView *function)
{
	return function->code->blocks->len > 0 || function->code->lines->len > 0;
}

static json_t *convert_codes(const ExportRequest *request, GHashTable *quoted_files)
{
	const View *view = request->view;
	json_t *codes = json_array();
	guint room = MAX(MIN(wanted_count(request), view->functions->len), USUAL_COUNT) *
		     INSTRUCTIONS_FOR_EACH;
	guint count = 0;

	for (guint i = 0; i < view->functions->len && room > 0; i++) {
		FunctionView *function = g_ptr_array_index(view->functions, i);

		if (!has_code(function) ||
		    !is_wanted(request, function->self, function->total, &count))
			continue;
		json_t *code =
			html_convert_code(view, function, request->sources, &room, quoted_files);

		json_put(code, "function", json_integer(i));
		json_array_append_new(codes, code);
	}
	return codes;
}

static json_t *convert_bound(const BodyView *body)
{
	const PathAnalysis *path = body->paths[0].analysis;
	const Bounds *bounds = &path->prediction->bounds;

	return json_pack("{so ss+}", "cycles", json_from_figure(bounds->overall), "name",
			 bound_kind_name(bounds->greatest), path->metrics.calls ? " + calls" : "");
}

typedef struct {
	const ExportRequest *request;
	GHashTable *quoted_files;
	GHashTable *loops_with_pages;
	json_t *report;
	json_t *codes;
} Gathering;

static void *convert_loop(const View *view, const LoopView *loop, const void *context)
{
	const Gathering *gathering = context;
	ExportRequest request = *gathering->request;
	const BodyView *body = loop_innermost_body(view, loop);
	g_autofree char *place = format_loop_place(loop);
	json_t *object = json_from_loop(view, loop);

	request.view = view;
	json_object_del(object, "paths");
	json_put(object, "waits", json_boolean(library_is_waiting(category_of(loop->function))));
	json_put(object, "place", json_from_bytes(place));
	json_put(object, "vectorization",
		 body ? json_from_figure(body->vectorization) : json_null());
	json_put(object, "bound", body ? convert_bound(body) : json_null());
	json_put(object, "page",
		 g_hash_table_contains(gathering->loops_with_pages, loop)
			 ? html_convert_loop_page(&request, loop)
			 : json_null());
	return object;
}

static json_t *convert_report(const Gathering *gathering)
{
	const View *view = gathering->request->view;
	guint count = 0;

	for (guint i = 0; i < view->loops->len; i++) {
		LoopView *loop = g_ptr_array_index(view->loops, i);

		if (is_wanted(gathering->request, loop->self, loop->total, &count))
			g_hash_table_add(gathering->loops_with_pages, loop);
	}
	view_prepare_loops(view, LEAST_DIAGNOSED_SHARE, LEAST_SAVED_SHARE);
	return json_from_report_with(
		view, json_from_values(view_map_loops(view, view->loops, convert_loop, gathering)));
}

/* The code alone reads source files, and the report alone uses the View's analyses. */
static void gather_part(guint index, G_GNUC_UNUSED guint thread, void *context)
{
	Gathering *gathering = context;

	if (index == 0)
		gathering->report = convert_report(gathering);
	else
		gathering->codes = convert_codes(gathering->request, gathering->quoted_files);
}

/* Gives each function and loop its function's short name, and the index of its code. */
static void link_functions(const View *view, const json_t *report, const json_t *codes)
{
	const json_t *functions = json_object_get(report, "functions");
	g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);
		json_t *object = json_array_get(functions, i);

		g_hash_table_insert(objects, (void *)function, object);
		json_put(object, "short_name", convert_short_name(function->name));
		json_put(object, "code", json_null());
	}
	for (guint i = 0; i < json_array_size(codes); i++) {
		const json_t *index = json_object_get(json_array_get(codes, i), "function");

		json_put(json_array_get(functions, json_integer_value(index)), "code",
			 json_integer(i));
	}
	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);
		const json_t *function = g_hash_table_lookup(objects, loop->function);
		json_t *object = json_array_get(json_object_get(report, "loops"), i);

		json_put(object, "short_function",
			 convert_short_name(loop_view_function_name(loop)));
		json_object_set(object, "code", json_object_get(function, "code"));
	}
}

static void put_report(json_t *data, const ExportRequest *request, GHashTable *quoted_files)
{
	g_autoptr(GHashTable) loops_with_pages = g_hash_table_new(NULL, NULL);
	Gathering gathering = { request, quoted_files, loops_with_pages, NULL, NULL };

	parallel_for(2, 1, gather_part, &gathering);
	json_object_del(gathering.report, "lines");
	link_functions(request->view, gathering.report, gathering.codes);
	json_put(data, "code", gathering.codes);
	json_put(data, "report", gathering.report);
}

static json_t *convert_mix(const View *view)
{
	g_autoptr(MixView) mix = mix_view_create(view, NULL);

	return json_from_mix_totals(view, mix);
}

json_t *html_gather_data(const ExportRequest *request, guint *quoted_file_count)
{
	const View *view = request->view;
	g_autoptr(GHashTable) quoted_files = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(StackTree) tree = stack_tree_create(view, true);
	g_autofree char *started = session_start_time(view->session);
	g_autofree char *core = view->uarch ? format_uarch(view) : NULL;
	json_t *data = json_object();

	json_put(data, "version", json_string(PERFD_VERSION));
	json_put(data, "started", json_from_bytes(started));
	json_put(data, "core", json_from_bytes(core));
	json_put(data, "heading",
		 record_sections(request, ANY_WIDTH, (SectionFunc *[]){ section_header, NULL }));
	json_put(data, "notes",
		 record_sections(request, ANY_WIDTH,
				 (SectionFunc *[]){ section_notes, section_stack_ends, section_skid,
						    NULL }));
	json_put(data, "ranks",
		 record_sections(request, HTML_TEXT_WIDTH,
				 (SectionFunc *[]){ section_ranks, NULL }));
	put_report(data, request, quoted_files);
	json_put(data, "stacks", json_from_hot_stacks(view, tree, LEAST_FRAME_SHARE));
	json_put(data, "time", html_convert_time(view));
	json_put(data, "threads", html_convert_threads(view));
	json_put(data, "mix", convert_mix(view));
	json_put(data, "roofline", html_convert_roofline(view));
	*quoted_file_count = g_hash_table_size(quoted_files);
	json_put(data, "holds_source", json_boolean(*quoted_file_count > 0));
	return data;
}
