/* perfd mix: which instructions ran, and how often. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/json/mix.h"
#include "cli/text/mix.h"
#include "cli/view/selection.h"

typedef struct {
	ViewOptions view;
	const char *function;
} Arguments;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	Arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->view;
	else if (key == 'f')
		arguments->function = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "function", 'f', "NAME", 0, "Only this function's instructions", 0 },
	{ 0 },
};

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[NAME|FILE]",
	.doc = "Shows the instruction mix: images, functions, top blocks, opcodes and counters, "
	       "with "
	       "Intel SDE's names.\v"
	       "Counts are measured, and cover part of the time; the rest is given as a mix by "
	       "time. "
	       "`perfd record --exact` counts everything.\n\n"
	       "Examples:\n"
	       "  perfd mix\n"
	       "  perfd mix --function relax --thread 4243 --json\n"
	       "  perfd export --format sde-mix -o sde-mix-out.txt",
	.children = view_options_children,
};

int command_mix(int argc, char **argv, GError **error)
{
	Arguments arguments = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	g_autoptr(View) view = view_options_open(&arguments.view, error);
	g_autoptr(GPtrArray) functions =
		view && arguments.function
			? selection_find_functions(view, arguments.function, error)
			: NULL;
	if (!view || (arguments.function && !functions))
		return EXIT_FAILURE;

	g_autoptr(MixView) mix = mix_view_create(view, functions);
	if (arguments.view.json)
		json_print_new(json_from_mix(view, mix));
	else
		mix_print(view, &arguments.view, mix);
	return EXIT_SUCCESS;
}
