/* perfd top: the loops of a running job, live. */
#include "cli/top/top.h"

#include <signal.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/options/source_options.h"
#include "cli/top/own_session.h"

#define KEY_ROTATE 256

static const char help[] =
	"Shows the hot loops live, with their shares of the last seconds and of the whole run. "
	"Enter opens a loop's source and page, and q quits. Given a target, it samples it until "
	"then, and leaves no file. Otherwise it follows a session."
	"\vExamples:\n"
	"  perfd top --pid 4242\n"
	"  perfd top -i melt";

typedef struct {
	SessionChoices session;
	ViewOptions view;
	Sources *sources;
} Arguments;

static const struct argp_option refused_options[] = {
	{ "rotate", KEY_ROTATE, "TIME", OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

static error_t parse_option(int key, G_GNUC_UNUSED char *text, struct argp_state *state)
{
	Arguments *arguments = state->input;

	if (key == KEY_ROTATE)
		argp_failure(state, argp_err_exit_status, 0,
			     "top keeps no file to rotate; use `perfd start --rotate`, and then "
			     "`perfd top`");
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = &arguments->session;
	state->child_inputs[1] = &arguments->view;
	state->child_inputs[2] = arguments->sources;
	return 0;
}

static bool check(const Arguments *arguments, GError **error)
{
	const WorkerOptions *worker = &arguments->session.worker;
	guint targets = session_choices_count_targets(&arguments->session);

	if (targets + !!arguments->view.input > 1)
		return error_set_usage(error, "top takes one target or one session, as in "
					      "`perfd top --pid 4242`");
	if (arguments->view.json)
		return error_set_usage(error, "top has no JSON; use `perfd report --json`");
	if (targets && arguments->view.filter.tid)
		return error_set_usage(error, "--thread needs a session; use `perfd start`, and "
					      "then `perfd top --thread`");
	if (!targets && (worker->name || worker->duration_seconds > 0 || worker->wish.frequency_hz))
		return error_set_usage(error, "options for sampling need a target, such as --pid; "
					      "-i names a session");
	return true;
}

static int run(Arguments *arguments, GError **error)
{
	/* Before the screen, so that the terminal is back while the session winds up. */
	g_auto(OwnSession) own = { 0 };
	g_auto(Live) live = { 0 };
	g_autoptr(Screen) screen = screen_create(error);

	if (!screen)
		return EXIT_FAILURE;
	if (session_choices_count_targets(&arguments->session)) {
		if (!own_session_init(&own, &arguments->session, error))
			return EXIT_FAILURE;
		arguments->view.input = own.path;
	}
	if (!live_init(&live, &arguments->view, error) || !screen_enter(screen, error))
		return EXIT_FAILURE;
	top_run(screen, &live, arguments->sources);

	int signal = screen_signal(screen);
	return signal && signal != SIGINT ? 128 + signal : EXIT_SUCCESS;
}

int command_top(int argc, char **argv, GError **error)
{
	const struct argp_child children[] = {
		{ &session_choices_live_argp, 0, "To sample a target:", 1 },
		{ &view_options_live_argp, 0, "To follow a session, and for what is shown:", 2 },
		{ &source_options_argp, 0, NULL, 3 },
		{ 0 },
	};
	const struct argp parser = { .options = refused_options,
				     .parser = parse_option,
				     .args_doc = "--pid PID\n[NAME|FILE]",
				     .doc = help,
				     .children = children };
	g_autoptr(Sources) sources = sources_create();
	Arguments arguments = { .session = session_choices_init(), .sources = sources };

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	int status = check(&arguments, error) ? run(&arguments, error) : EXIT_FAILURE;

	session_choices_deinit(&arguments.session);
	return status;
}
