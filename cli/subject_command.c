#include "cli/subject_command.h"

#include <stdlib.h>

#include "cli/json/code.h"
#include "cli/text/code/code_page.h"

typedef struct {
	const SubjectCommand *command;
	const char *name;
	ViewOptions view;
	SubjectOptions subject;
} Options;

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	Options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->view;
		state->child_inputs[1] = &options->subject;
		return 0;
	case ARGP_KEY_ARG:
		if (options->name)
			return ARGP_ERR_UNKNOWN;
		if (options->command->check_name)
			options->command->check_name(state, argument);
		options->name = argument;
		return 0;
	case ARGP_KEY_END:
		if (!options->name)
			argp_failure(state, argp_err_exit_status, 0, "%s",
				     options->command->missing);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

int subject_command_run(const SubjectCommand *command, int argc, char **argv, GError **error)
{
	g_autoptr(Sources) sources = sources_create();
	g_autofree char *usage = g_strconcat(command->name, " [SESSION|FILE]", NULL);
	const struct argp_child children[] = { { .argp = &view_options_argp },
					       { .argp = &subject_options_parser },
					       { 0 } };
	const struct argp parser = { .parser = parse_option,
				     .args_doc = usage,
				     .doc = command->help,
				     .children = children };
	Options options = { .command = command, .subject.sources = sources };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	g_autoptr(View) view = view_options_open(&options.view, error);
	g_autoptr(Subject) subject =
		view ? command->find(view, options.name, &options.subject, error) : NULL;

	if (!subject)
		return EXIT_FAILURE;
	if (options.view.json) {
		json_print_new(json_from_subject(view, subject));
		return EXIT_SUCCESS;
	}
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { .view = view, .options = &options.view, .terminal = terminal };

	section_header(&page);
	code_page_print(&page, subject);
	return EXIT_SUCCESS;
}
