#include "cli/text/annotate/annotate.h"

#include "analyze/origin.h"
#include "base/text.h"
#include "cli/view/name.h"
#include "cli/view/stacks/library.h"

#define USUAL_FUNCTIONS 5
#define LEAST_FUNCTION_SHARE 0.01
#define LEAST_LIBRARY_SHARE 0.10
/* Of a function's time, the share from which a file of inlined code is shown too. */
#define LEAST_INLINED_FRACTION 0.10
#define MAX_FILES 3

static char *format_title_share(const View *view, Tally self, Tally total)
{
	Figure own = format_share(view_share(view, self));
	Figure all = format_share(view_share(view, total));

	if (g_str_equal(own.text, all.text))
		return g_strdup_printf("%s in ", own.text);
	return g_strdup_printf("%s (%s with callees) in ", own.text, all.text);
}

/* A share and a name on one line. */
static void print_title(const Page *page, Tally tally, Tally total, const char *name,
			ShortenFunc *shorten, const char *module)
{
	Terminal *terminal = page->terminal;
	g_autofree char *share = format_title_share(page->view, tally, total);
	g_autofree char *printable = text_printable(name);
	guint width =
		terminal_width(terminal) - MIN(text_width(share), terminal_width(terminal) / 2);
	g_autofree char *where = g_strdup_printf(" (%s)", module);
	g_autofree char *printable_where = text_printable(where);
	bool shows_module = !g_str_equal(name, module) && text_width(printable_where) <= width / 2;
	g_autofree char *fitted =
		shorten(printable, width - (shows_module ? text_width(printable_where) : 0));

	terminal_separate(terminal);
	terminal_write(terminal, STYLE_HEADING, share);
	terminal_write(terminal, STYLE_HEADING, fitted);
	terminal_write(terminal, STYLE_PLAIN, shows_module ? printable_where : "");
	terminal_end_line(terminal);
}

static void print_path(const Page *page, const Listing *listing)
{
	const char *lead = listing->inlined ? "Inlined from " : "";
	g_autofree char *printable = text_printable(listing->file);
	g_autofree char *fitted =
		text_cut_start(printable, terminal_width(page->terminal) - strlen(lead));

	terminal_paragraph(page->terminal, STYLE_PLAIN, "%s%s", lead, fitted);
}

static void print_source_note(const Page *page, const Listing *listing, const SourceFile *source)
{
	g_autofree char *note = source_file_note(source, listing->module->row);

	if (note)
		terminal_paragraph(page->terminal, STYLE_WARM, "%s", note);
}

static bool is_worth_showing(const Listing *listing, const FunctionView *function,
			     bool is_asked_for)
{
	double least_weight = LEAST_INLINED_FRACTION * (double)function->total.weight;

	/* The line that calls into a system header says more than the header does. */
	if (origin_is_system(listing->file) && !is_asked_for)
		return false;
	for (guint i = 0; i < listing->loops->len; i++)
		if ((double)((LoopView *)listing->loops->pdata[i])->total.weight >= least_weight)
			return true;
	return (double)listing->total.weight >= least_weight && !origin_is_system(listing->file);
}

/* Returns false if it left out lines that have time. */
static bool print_listings(const Page *page, const AnnotationRequest *request,
			   const FunctionView *function, const GPtrArray *listings)
{
	bool complete = true;
	guint shown = 0;

	for (guint i = 0; i < listings->len && (shown < MAX_FILES || request->function); i++) {
		const Listing *listing = g_ptr_array_index(listings, i);
		guint first = 0;
		guint last = 0;

		if (i > 0 && !is_worth_showing(listing, function, request->function))
			continue;
		const SourceFile *source = sources_find(request->sources, listing->file);

		if (shown++ > 0)
			terminal_separate(page->terminal);
		print_path(page, listing);
		print_source_note(page, listing, source);
		if (!request->function ||
		    !listing_function_lines(listing, function->code, &first, &last))
			first = last = 0;
		if (source_file_is_readable(source))
			complete &= annotate_source(page, listing, source, first, last);
	}
	return complete;
}

static void print_how_to_see_all(const Page *page, const FunctionView *function)
{
	g_autofree char *bare = name_bare(function->name);
	g_autofree char *name = view_options_quote(*bare ? bare : function->name);

	terminal_paragraph(page->terminal, STYLE_FAINT, "--function %s shows all of it.", name);
}

/* Such as memcpy and malloc, whose insides the user cannot change. A math kernel's are of interest.
 */
static bool is_of_runtime(const View *view, const FunctionView *function)
{
	TimeCategory category = category_of(function);

	return view->stacks.library_calls->len && function->module->row->kind == MODULE_FILE &&
	       !category_is_tunable(category) && category != CATEGORY_MATH;
}

static void print_function(const Page *page, const AnnotationRequest *request,
			   const FunctionView *function)
{
	g_autoptr(GPtrArray) listings = annotation_create_listings(request, &function, 1);
	const Listing *own = listings->len ? g_ptr_array_index(listings, 0) : NULL;
	const SourceFile *source = own ? sources_find(request->sources, own->file) : NULL;
	bool complete = true;

	print_title(page, function->self, function->total, function->name, name_shorten,
		    function->module->name);
	if (!request->function && library_is_waiting(category_of(function))) {
		terminal_paragraph(
			page->terminal, STYLE_PLAIN,
			"This is waiting in %s, and no code to tune; `perfd report` says where.",
			category_title(category_of(function)));
	} else if (!request->function && !request->assembly &&
		   is_of_runtime(page->view, function)) {
		terminal_paragraph(
			page->terminal, STYLE_PLAIN,
			"This is the runtime's code; the lines that call it have its time.");
		complete = false;
	} else if (own && !request->assembly && source_file_is_readable(source)) {
		complete = print_listings(page, request, function, listings);
	} else {
		if (own)
			print_source_note(page, own, source);
		else
			terminal_paragraph(page->terminal, STYLE_WARM, "%s: %s",
					   function->module->name,
					   listing_why_no_lines(page->view, function));
		/* Bare addresses tell little, so they wait to be asked for. */
		if (own || function->code->blocks->len || request->function || request->assembly)
			complete = annotate_assembly(page, function, request->sources,
						     request->function != NULL);
	}
	if (!complete && !request->function)
		print_how_to_see_all(page, function);
}

/* The user's functions that cause much library time, if the first `shown` lack them. */
static void print_library_callers(const Page *page, const AnnotationRequest *request,
				  const GPtrArray *functions, guint shown)
{
	const GPtrArray *calls = page->view->stacks.library_calls;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < shown; i++)
		g_hash_table_add(seen, functions->pdata[i]);
	for (guint i = 0; i < calls->len; i++) {
		const LibraryCall *call = calls->pdata[i];

		if (call->line && view_share(page->view, call->time) >= LEAST_LIBRARY_SHARE &&
		    g_hash_table_add(seen, (gpointer)call->caller))
			print_function(page, request, call->caller);
	}
}

static void print_functions(const Page *page, const AnnotationRequest *request,
			    const GPtrArray *functions)
{
	guint count = view_options_limit(page->options, USUAL_FUNCTIONS, functions->len);
	guint shown = 0;

	for (; shown < count; shown++) {
		const FunctionView *function = g_ptr_array_index(functions, shown);

		if (shown > 0 && !page->options->top && !request->function &&
		    view_share(page->view, function->self) < LEAST_FUNCTION_SHARE)
			break;
		print_function(page, request, function);
	}
	if (!request->function && !request->file)
		print_library_callers(page, request, functions, shown);
	if (shown < functions->len)
		terminal_separate(page->terminal);
	page_print_rest(page, functions, offsetof(FunctionView, self), shown, "function");
}

/* Shows whole files, with the time of all the functions in them. False if none can be read. */
static bool print_files(const Page *page, const AnnotationRequest *request,
			const GPtrArray *functions)
{
	g_autoptr(GPtrArray) listings = annotation_create_listings(
		request, (const FunctionView *const *)functions->pdata, functions->len);
	bool any_readable = false;

	for (guint i = 0; i < listings->len; i++)
		any_readable |= source_file_is_readable(
			sources_find(request->sources, ((Listing *)listings->pdata[i])->file));
	for (guint i = 0; any_readable && i < listings->len; i++) {
		const Listing *listing = g_ptr_array_index(listings, i);
		const SourceFile *source = sources_find(request->sources, listing->file);

		print_title(page, listing->total, listing->total, listing->file, text_cut_start,
			    listing->module->name);
		print_source_note(page, listing, source);
		annotate_source(page, listing, source, 1, source_file_line_count(source));
	}
	return any_readable;
}

void annotate_print(const View *view, const ViewOptions *options, const AnnotationRequest *request,
		    const GPtrArray *functions)
{
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { view, options, terminal };
	bool by_file = request->file && !request->function && !request->assembly;

	section_header(&page);
	section_skid(&page);
	if (!by_file || !print_files(&page, request, functions))
		print_functions(&page, request, functions);
}
