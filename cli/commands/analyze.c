/* perfd analyze: the static part of the pages, for a binary that is not run. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/json/code.h"
#include "cli/options/subject_options.h"
#include "cli/text/code/code_page.h"
#include "cli/text/code/overview.h"
#include "cli/text/sections/loop_model.h"

/* The loops that get a page after their function's. */
#define USUAL_LOOP_PAGES 3

enum {
	OPTION_FUNCTION = 0x100,
	OPTION_LOOP,
	OPTION_UARCH,
	OPTION_TOP,
	OPTION_JSON
};

typedef struct {
	const char *binary;
	const char *function;
	const char *loop;
	ViewOptions view;
	SubjectOptions subject;
} Options;

static const struct argp_option option_list[] = {
	{ "function", OPTION_FUNCTION, "NAME", 0, "Show this function and its chief loops", 0 },
	{ "loop", OPTION_LOOP, "ID", 0,
	  "Show the loop at this 0x address, or with this number in the function", 0 },
	{ "uarch", OPTION_UARCH, "NAME", 0,
	  "Model this CPU, such as skylake or znver3 (default: this machine's)", 0 },
	{ "top", OPTION_TOP, "N", 0, "Show N loops", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print JSON, with every list complete", 0 },
	{ 0 },
};

static void check_options(struct argp_state *state, Options *options)
{
	ElfVaddr address;

	if (!options->binary)
		argp_failure(state, argp_err_exit_status, 0,
			     "name an executable, a shared library or an object file");
	if (options->loop && !options->function && !subject_parse_address(options->loop, &address))
		argp_failure(state, argp_err_exit_status, 0,
			     "--loop needs an 0x address, or a number together with --function");
	if (!options->function)
		options->function = options->loop;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	Options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->subject;
		return 0;
	case ARGP_KEY_ARG:
		if (options->binary)
			argp_failure(state, argp_err_exit_status, 0,
				     "more than one binary is named; give one");
		options->binary = argument;
		return 0;
	case ARGP_KEY_END:
		check_options(state, options);
		return 0;
	case OPTION_FUNCTION:
		options->function = argument;
		return 0;
	case OPTION_LOOP:
		subject_check_loop_name(state, argument);
		options->loop = argument;
		return 0;
	case OPTION_UARCH:
		options->view.uarch = view_options_parse_uarch(state, argument);
		return 0;
	case OPTION_TOP:
		options->view.top = view_options_parse_positive(state, "--top", argument);
		return 0;
	case OPTION_JSON:
		options->view.json = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = { { .argp = &subject_options_parser }, { 0 } };

static const struct argp parser = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "BINARY",
	.doc = "Finds and models the loops of an executable, a shared library or an object file, "
	       "without running it. With no function or loop named, it gives an overview.\v"
	       "Examples:\n"
	       "  perfd analyze libsolver.so\n"
	       "  perfd analyze heat.o --function relax --uarch sapphirerapids\n"
	       "  perfd analyze heat --loop 0x1240 --timeline\n"
	       "  perfd analyze libsolver.so --json > loops.json",
	.children = children,
};

static void print_header(const Page *page)
{
	g_autofree char *core = format_uarch(page->view);

	terminal_paragraph(page->terminal, STYLE_HEADING, "%s, not run, modelled as %s",
			   page->view->all_modules[0].name, core);
}

static void print_whole(const Options *options, Binary *binary)
{
	if (options->view.json) {
		json_print_binary(binary);
		return;
	}
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { binary_empty_view(binary), &options->view, terminal };

	print_header(&page);
	overview_print(&page, binary);
}

static bool add_subject(GPtrArray *subjects, const View *view, const FunctionView *function,
			const LoopView *loop, const SubjectOptions *options, GError **error)
{
	Subject *subject = subject_create(view, function, loop, options, error);

	if (subject)
		g_ptr_array_add(subjects, subject);
	return subject;
}

/* The first function and its chief loops, which then have the timelines. */
static bool add_pages(GPtrArray *subjects, const View *view, const Options *options,
		      const SubjectOptions *without_timeline, GError **error)
{
	const FunctionView *function = g_ptr_array_index(view->functions, 0);
	g_autoptr(GPtrArray) loops = subject_rank_loops(view, function);
	guint count = view_options_limit(
		&options->view, options->subject.full ? loops->len : USUAL_LOOP_PAGES, loops->len);

	if (!add_subject(subjects, view, function, NULL,
			 count ? without_timeline : &options->subject, error))
		return false;
	((Subject *)subjects->pdata[0])->namesakes = g_ptr_array_ref(view->functions);
	for (guint i = 0; i < count; i++)
		if (!add_subject(subjects, view, function, loops->pdata[i], &options->subject,
				 error))
			return false;
	return true;
}

static bool add_subjects(GPtrArray *subjects, const View *view, const Options *options,
			 const SubjectOptions *without_timeline, GError **error)
{
	if (options->loop) {
		const LoopView *loop = subject_find_loop(view, options->loop, error);

		return loop &&
		       add_subject(subjects, view, loop->function, loop, &options->subject, error);
	}
	if (!options->view.json)
		return add_pages(subjects, view, options, without_timeline, error);
	for (guint i = 0; i < view->functions->len; i++)
		if (!add_subject(subjects, view, view->functions->pdata[i], NULL, &options->subject,
				 error))
			return false;
	return true;
}

static bool print_part(const Options *options, const View *view, GError **error)
{
	SubjectOptions without_timeline = options->subject;
	g_autoptr(GPtrArray) subjects =
		g_ptr_array_new_with_free_func((GDestroyNotify)subject_destroy);

	without_timeline.timeline = false;
	if (!add_subjects(subjects, view, options, &without_timeline, error))
		return false;
	if (options->view.json) {
		json_print_new(json_from_static_subjects(view, subjects));
		return true;
	}
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { view, &options->view, terminal };

	print_header(&page);
	for (guint i = 0; i < subjects->len; i++)
		code_page_print(&page, g_ptr_array_index(subjects, i));
	if (!options->loop &&
	    subjects->len <= ((Subject *)subjects->pdata[0])->function->code->loops->len)
		terminal_paragraph(terminal, STYLE_PLAIN,
				   "Next: --loop ID shows another loop's page.");
	return true;
}

int command_analyze(int argc, char **argv, GError **error)
{
	g_autoptr(Sources) sources = sources_create();
	Options options = { .subject.sources = sources };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	g_autoptr(Binary) binary = binary_open(options.binary, options.view.uarch, error);

	if (!binary)
		return EXIT_FAILURE;
	if (!options.function && !options.subject.timeline) {
		print_whole(&options, binary);
		return EXIT_SUCCESS;
	}
	g_autoptr(View) view = binary_select(binary, options.function, error);

	return view && print_part(&options, view, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
