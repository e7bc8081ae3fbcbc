#include "cli/options/plain_arguments.h"

#include <argp.h>

#define KEY_JSON 256

typedef struct {
	const PlainSyntax *syntax;
	PlainArguments arguments;
} Parsing;

static error_t parse_option(int key, G_GNUC_UNUSED char *text, struct argp_state *state)
{
	Parsing *parsing = state->input;
	PlainArguments *arguments = &parsing->arguments;

	if (key == KEY_JSON) {
		arguments->json = true;
	} else if (key == ARGP_KEY_ARGS || key == ARGP_KEY_NO_ARGS) {
		guint count = state->argc - state->next;

		arguments->names = state->argv + state->next;
		if (count < parsing->syntax->least_names || count > parsing->syntax->most_names)
			argp_failure(state, argp_err_exit_status, 0, "it takes %s; see --help",
				     parsing->syntax->names ?: "no argument");
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

PlainArguments plain_arguments_parse(const PlainSyntax *syntax, int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "json", KEY_JSON, NULL, 0, "Print JSON", 0 },
		{ 0 },
	};
	const struct argp parser = { .options = options,
				     .parser = parse_option,
				     .args_doc = syntax->names,
				     .doc = syntax->help };
	Parsing parsing = { .syntax = syntax };

	argp_parse(&parser, argc, argv, 0, NULL, &parsing);
	return parsing.arguments;
}
