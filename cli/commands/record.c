#include <signal.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/session/launch.h"
#include "cli/session/options.h"
#include "cli/session/summary.h"
#include "daemon/exact/exact.h"

#define KEY_EXACT 512

static const char help[] =
	"Profiles a running job, or a command that it runs, in the foreground. It ends when the "
	"job "
	"exits, after --duration, or at Ctrl-C. It passes on a command's exit status."
	"\vExamples:\n"
	"  perfd record -- ./solver input.dat\n"
	"  perfd record --pid 4242 --duration 10s -o solver.perfd";

static const struct argp_option options[] = {
	{ "output", 'o', "FILE", 0,
	  "Write the profile here, not among your sessions; %h is the host, %r the rank, %p the "
	  "pid",
	  0 },
	{ "exact", KEY_EXACT, NULL, 0,
	  "Count every instruction with callgrind; much slower, and no times", 0 },
	{ 0 },
};

typedef struct {
	SessionChoices session;
	char **command;
	bool exact;
} Arguments;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	Arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->session;
	else if (key == 'o')
		arguments->session.worker.output = text;
	else if (key == KEY_EXACT)
		arguments->exact = true;
	else if (key == ARGP_KEY_ARGS)
		arguments->command = state->argv + state->next;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* The cursor goes back, so that whatever is printed next writes over it. */
static void show_progress(const SessionRow *session)
{
	fprintf(stderr, "\033[K%s: %" G_GUINT64_FORMAT " samples in %.0f s; Ctrl-C ends it\r",
		session->name, session->samples, session->elapsed_seconds);
}

/* Returns the signal that ended it, or 0. */
static int profile(const SessionChoices *choices, Launch *launch, GError **error)
{
	g_autoptr(Worker) worker = worker_create(&choices->worker, error);

	if (!worker || (launch && !launch_release(launch, error)) || !worker_publish(worker, error))
		return 0;

	bool shows_progress = isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp();

	session_choices_announce(choices, worker_sampling(worker));
	bool complete = worker_run(worker, shows_progress ? show_progress : NULL, error);
	const SessionRow *session = worker_session(worker);
	if (shows_progress)
		fputs("\033[K", stderr);
	if (choices->json)
		session_print_json(session, worker_path(worker), false);
	else if (complete)
		session_print_outcome(session,
				      choices->worker.output ? worker_path(worker) : session->name);
	return worker_signal(worker);
}

static int profile_command(SessionChoices *choices, char **command, GError **error)
{
	g_autofree char *program = g_path_get_basename(command[0]);
	g_auto(Launch) launch = { .link = -1 };

	if (!launch_init(&launch, command, error))
		return EXIT_FAILURE;
	g_array_append_val(choices->worker.pids, launch.pid);
	choices->worker.command = program;
	choices->worker.from_exec = true;

	/* The terminal sends Ctrl-C to the command too. Another signal was meant for us alone, and
	 * the job runs on. */
	int signal = profile(choices, &launch, error);
	if (signal != 0 && signal != SIGINT)
		return 128 + signal;
	fflush(stdout);
	return launch.link < 0 ? launch_wait(&launch) : EXIT_FAILURE;
}

static int count_command(SessionChoices *choices, char **command, GError **error)
{
	g_autofree char *program = g_path_get_basename(command[0]);
	g_auto(SessionSummary) summary = { 0 };
	int status = EXIT_FAILURE;

	choices->worker.command = program;

	g_autofree char *path = exact_record(command, &choices->worker, &status, error);
	if (!path || !session_summary_init(&summary, path, error))
		return EXIT_FAILURE;

	const SessionRow *session = &summary.profile->session;
	if (choices->json)
		session_print_json(session, path, false);
	else
		session_print_outcome(session, choices->worker.output ? path : session->name);
	return status;
}

int command_record(int argc, char **argv, GError **error)
{
	const struct argp_child children[] = { { .argp = &session_choices_argp }, { 0 } };
	const struct argp parser = { .options = options,
				     .parser = parse_option,
				     .args_doc = "--pid PID\n-- COMMAND [ARGUMENT...]",
				     .doc = help,
				     .children = children };
	Arguments arguments = { .session = session_choices_init() };
	const WorkerOptions *worker = &arguments.session.worker;
	int status = EXIT_SUCCESS;

	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
	if (!!arguments.command + session_choices_count_targets(&arguments.session) != 1)
		error_set_usage(error, "record takes either one target or a command, as in "
				       "`perfd record -- ./solver`");
	else if (arguments.exact && !arguments.command)
		error_set_usage(error, "--exact takes a command to rerun, not a job that runs");
	else if (arguments.exact && (worker->duration_seconds > 0 || worker->rotate_seconds > 0))
		error_set_usage(error,
				"--exact counts a whole run; leave out --duration and --rotate");
	else if (worker->output && !*worker->output)
		error_set_usage(error, "--output is empty; name a file");
	else if (arguments.exact)
		status = count_command(&arguments.session, arguments.command, error);
	else if (arguments.command)
		status = profile_command(&arguments.session, arguments.command, error);
	else
		profile(&arguments.session, NULL, error);
	session_choices_deinit(&arguments.session);
	return status;
}
