/* perfd report: the summary, the loop tree and the functions. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/json/documents.h"
#include "cli/text/page.h"
#include "cli/view/job/summary.h"

static const struct argp parser = {
	.args_doc = "[NAME|FILE]",
	.doc = "Shows where a session's time went: its hot loops, functions and lines.\v"
	       "A loop's Self is the time in its own code; its Nest adds the loops inside it, and "
	       "its Total the functions that they call. "
	       "Loop 1 is the one with the most Self.\n\n"
	       "Examples:\n"
	       "  perfd report                     your latest session, even if it runs\n"
	       "  perfd report -i heat-4242 --top 30\n"
	       "  perfd report run.perfd --json",
	.children = view_options_children,
};

static void section_hot_code(const Page *page)
{
	bool loops_first = view_is_about_loops(page->view);

	if (!loops_first)
		section_functions(page);
	section_loops(page);
	section_advice(page);
	if (loops_first)
		section_functions(page);
}

static SectionFunc *const sections[] = {
	section_summary,
	section_hot_code,
	section_library_calls,
	section_waits,
	section_lines,
	section_modules,
	section_ranks,
	section_processes,
	section_threads,
	section_notes,
	section_stack_ends,
	section_next,
	NULL,
};

/* The others speak of time. */
static SectionFunc *const exact_sections[] = { section_loops,	section_functions, section_lines,
					       section_modules, section_next,	   NULL };

int command_report(int argc, char **argv, GError **error)
{
	ViewOptions options = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	g_autoptr(View) view = view_options_open(&options, error);

	if (!view)
		return EXIT_FAILURE;
	if (options.json) {
		json_print_new(json_from_report(view));
	} else {
		page_print(view, &options, view_is_timed(view) ? sections : exact_sections);
	}
	return EXIT_SUCCESS;
}
