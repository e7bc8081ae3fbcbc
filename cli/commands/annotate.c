/* perfd annotate: source lines and instructions with their shares, and loops in the margin. */
#include "cli/text/annotate/annotate.h"

#include <stdlib.h>

#include "cli/command.h"
#include "cli/export/quickfix.h"
#include "cli/json/documents.h"
#include "cli/options/source_options.h"

enum {
	OPTION_FUNCTION = 0x100,
	OPTION_FILE,
	OPTION_ASM,
	OPTION_FORMAT
};

typedef struct {
	ViewOptions view;
	AnnotationRequest request;
	bool quickfix;
} Options;

static const struct argp_option option_list[] = {
	{ "function", OPTION_FUNCTION, "NAME", 0, "Show all of this function", 0 },
	{ "file", OPTION_FILE, "PATH", 0, "Show all of this source file", 0 },
	{ "asm", OPTION_ASM, NULL, 0, "Show the instructions, with their source lines", 0 },
	{ "format", OPTION_FORMAT, "FORMAT", 0,
	  "`text`, or `quickfix` for an editor's list of places", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	Options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->view;
		state->child_inputs[1] = options->request.sources;
		return 0;
	case OPTION_FUNCTION:
		options->request.function = argument;
		return 0;
	case OPTION_FILE:
		options->request.file = argument;
		return 0;
	case OPTION_ASM:
		options->request.assembly = true;
		return 0;
	case OPTION_FORMAT:
		options->quickfix = g_ascii_strcasecmp(argument, "quickfix") == 0;
		if (!options->quickfix && g_ascii_strcasecmp(argument, "text") != 0)
			argp_failure(state, argp_err_exit_status, 0,
				     "--format needs text or quickfix");
		return 0;
	case ARGP_KEY_END:
		if (options->quickfix && (options->view.json || options->request.assembly))
			argp_failure(state, argp_err_exit_status, 0,
				     "--format quickfix goes with neither --json nor --asm");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = { { .argp = &view_options_argp },
					      { .argp = &source_options_argp },
					      { 0 } };

static const struct argp parser = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "[NAME|FILE]",
	.doc = "Shows the hottest source, with each line's share of the time and the hot loops in "
	       "the margin. Where there is no source, it shows the instructions.\v"
	       "A line's Time includes what it called, inlined or not; its Self does not.\n\n"
	       "Examples:\n"
	       "  perfd annotate\n"
	       "  perfd annotate --function relax --asm\n"
	       "  perfd annotate run.perfd --file heat.c --source-map /build=$HOME/src",
	.children = children,
};

int command_annotate(int argc, char **argv, GError **error)
{
	g_autoptr(Sources) sources = sources_create();
	Options options = { .request.sources = sources };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	g_autoptr(View) view = view_options_open(&options.view, error);
	g_autoptr(GPtrArray) functions =
		view ? annotation_find_functions(&options.request, view, error) : NULL;

	if (!functions)
		return EXIT_FAILURE;
	if (options.quickfix) {
		quickfix_print(view, &options.view, &options.request, functions);
	} else if (options.view.json) {
		json_print_new(json_from_annotation(view, &options.request, functions));
	} else {
		annotate_print(view, &options.view, &options.request, functions);
	}
	return EXIT_SUCCESS;
}
