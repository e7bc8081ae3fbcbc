#include "cli/options/subject_options.h"

#include "base/text.h"
#include "cli/options/source_options.h"
#include "cli/options/view_options.h"

enum {
	OPTION_TIMELINE = 0x1100,
	OPTION_ITERATIONS,
	OPTION_FULL
};

static const struct argp_option option_list[] = {
	{ "timeline", OPTION_TIMELINE, NULL, 0, "Add the pipeline's views, cycle by cycle", 0 },
	{ "iterations", OPTION_ITERATIONS, "N", 0, "Draw a timeline of N iterations", 0 },
	{ "full", OPTION_FULL, NULL, 0, "Cut no listing short, and give each path's tables", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	SubjectOptions *options = state->input;

	switch (key) {
	case OPTION_ITERATIONS:
		options->iterations = view_options_parse_positive(state, "--iterations", argument);
		G_GNUC_FALLTHROUGH;
	case OPTION_TIMELINE:
		options->timeline = true;
		return 0;
	case OPTION_FULL:
		options->full = true;
		return 0;
	case ARGP_KEY_INIT:
		state->child_inputs[0] = options->sources;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = { { .argp = &source_options_argp }, { 0 } };

const struct argp subject_options_parser = { .children = children,
					     .options = option_list,
					     .parser = parse_option };

void subject_check_loop_name(struct argp_state *state, const char *text)
{
	g_autofree char *printable = text_printable(text);
	ElfVaddr address;

	if (!subject_parse_address(text, &address) &&
	    !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, NULL, NULL))
		argp_failure(state, argp_err_exit_status, 0,
			     "a loop is named by its number or an 0x address in it, not by '%s'",
			     printable);
}
