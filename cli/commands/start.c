#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "cli/command.h"
#include "cli/session/options.h"
#include "cli/session/summary.h"

static const char help[] =
	"Attaches to a running job and profiles it in the background, with all its threads and "
	"children. Returns once sampling runs, and prints the session's name. The session ends at "
	"`perfd stop`, after --duration, or when the job exits."
	"\vExamples:\n"
	"  perfd start --pid 4242\n"
	"  perfd start --pid $(pidof -s lmp) --name melt --duration 30s";

/* In the child. It tells the user of any failure to start itself, and its parent only of success.
 */
static int run_worker(const SessionChoices *choices, Fd *started, GError **error)
{
	g_autoptr(Worker) worker = worker_create(&choices->worker, error);

	if (!worker || !worker_publish(worker, error))
		return EXIT_FAILURE;
	session_choices_announce(choices, worker_sampling(worker));
	if (choices->json)
		session_print_json(worker_session(worker), worker_path(worker), true);
	else
		puts(worker_session(worker)->name);
	fflush(stdout);
	worker_detach();
	if (write(*started, "", 1) == 1)
		fd_clear(started);
	return worker_run(worker, NULL, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int start_worker(const SessionChoices *choices, GError **error)
{
	Fd ends[2];
	int status = 0;

	/* The worker outlives us, and must not keep open a pipe that our caller waits on. */
	closefrom(STDERR_FILENO + 1);
	pid_t worker = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (worker < 0)
		return error_set_errno(error, "cannot start the session's worker");

	g_auto(Fd) own_end = ends[worker == 0];
	close(ends[worker != 0]);
	if (worker == 0)
		return run_worker(choices, &own_end, error);
	if (read(own_end, &(char){ 0 }, 1) == 1)
		return EXIT_SUCCESS;
	if (waitpid(worker, &status, 0) == worker && WIFSIGNALED(status))
		error_set(error, "the session's worker died: %s", g_strsignal(WTERMSIG(status)));
	return EXIT_FAILURE;
}

int command_start(int argc, char **argv, GError **error)
{
	const struct argp_child children[] = { { .argp = &session_choices_argp }, { 0 } };
	const struct argp parser = { .doc = help, .children = children };
	g_auto(SessionChoices) choices = session_choices_init();

	argp_parse(&parser, argc, argv, 0, NULL, &choices);
	if (session_choices_count_targets(&choices) != 1)
		return error_set_usage(
			error,
			"start needs a target, and only one, as in `perfd start --pid 4242`");
	return start_worker(&choices, error);
}
