/* perfd diff: before and after. */
#include <stdlib.h>

#include "base/error.h"
#include "base/parallel.h"
#include "cli/command.h"
#include "cli/json/comparison.h"
#include "cli/session/quantity.h"
#include "cli/text/comparison.h"

#define KEY_FAIL_ABOVE 256

typedef struct {
	ViewOptions view;
	const char *profiles[2];
	const char *fail_above;
} Arguments;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	Arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->view;
	else if (key == KEY_FAIL_ABOVE)
		arguments->fail_above = text;
	else if (key == ARGP_KEY_ARG && state->arg_num < G_N_ELEMENTS(arguments->profiles))
		arguments->profiles[state->arg_num] = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "fail-above", KEY_FAIL_ABOVE, "PERCENT", 0,
	  "Exit with 1 if the job or a hot loop is surely slower, by more than this", 0 },
	{ 0 },
};

static const struct argp_child children[] = { { .argp = &view_options_argp_without_input }, { 0 } };

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.args_doc = "OLD NEW",
	.doc = "Compares two profiles loop by loop, across rebuilds, and tells a real change from "
	       "sampling noise.\v"
	       "Examples:\n"
	       "  perfd diff before.perfd after.perfd\n"
	       "  perfd diff main.perfd branch.perfd --fail-above 5%",
	.children = children,
};

static View *open_view(ViewOptions options, const char *input, GError **error)
{
	options.input = input;

	g_autoptr(View) view = view_options_open(&options, error);
	if (view && view->total.samples == 0) {
		error_set(error, "%s has no samples, so there is nothing to compare", input);
		return NULL;
	}
	return g_steal_pointer(&view);
}

typedef struct {
	const Arguments *arguments;
	View *views[2];
	GError *failures[2];
} Sides;

static void open_side(guint index, G_GNUC_UNUSED guint thread, void *context)
{
	Sides *sides = context;

	sides->views[index] = open_view(sides->arguments->view, sides->arguments->profiles[index],
					&sides->failures[index]);
}

int command_diff(int argc, char **argv, GError **error)
{
	Arguments arguments = { 0 };
	double limit = 0;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	if (!arguments.profiles[1] || arguments.view.input)
		return error_set_usage(error,
				       "diff takes two profiles, as in `perfd diff OLD NEW`");
	if (arguments.fail_above && !quantity_parse_percent(arguments.fail_above, &limit))
		return error_set_usage(error,
				       "--fail-above takes a percentage, such as 5%%, not '%s'",
				       arguments.fail_above);

	Sides sides = { .arguments = &arguments };
	parallel_for(G_N_ELEMENTS(sides.views), 1, open_side, &sides);

	g_autoptr(View) before = sides.views[0];
	g_autoptr(View) after = sides.views[1];
	g_autoptr(GError) first = sides.failures[0];
	g_autoptr(GError) second = sides.failures[1];
	if (!before || !after) {
		g_propagate_error(error, g_error_copy(first ?: second));
		return EXIT_FAILURE;
	}
	if (view_is_timed(before) != view_is_timed(after))
		return error_set(error,
				 "one profile has exact counts and the other times; record both "
				 "the same way");

	g_autoptr(Comparison) comparison = comparison_create(before, after);
	if (arguments.view.json)
		json_print_new(json_from_comparison(comparison));
	else
		comparison_print(comparison, &arguments.view);
	fflush(stdout);
	if (arguments.fail_above && comparison_exceeds(comparison, limit))
		error_set(error, "%s is more than %s slower", arguments.profiles[1],
			  arguments.fail_above);
	return EXIT_SUCCESS;
}
