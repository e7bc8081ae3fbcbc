#include "cli/session/launch.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"

static _Noreturn void run_when_released(Fd link, char **argv)
{
	if (read(link, &(char){ 0 }, 1) == 1) {
		execvp(argv[0], argv);
		send(link, &(int){ errno }, sizeof(int), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

bool launch_init(Launch *launch, char **argv, GError **error)
{
	Fd ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;

	if (pid < 0)
		return error_set_errno(error, "cannot run %s", argv[0]);
	close(ends[pid != 0]);
	if (pid == 0)
		run_when_released(ends[1], argv);
	*launch = (Launch){ pid, ends[0], argv[0] };
	return true;
}

void launch_deinit(Launch *launch)
{
	if (launch->pid > 0 && launch->link >= 0) {
		fd_clear(&launch->link);
		launch_wait(launch);
	}
}

bool launch_release(Launch *launch, GError **error)
{
	int cause = 0;

	/* A successful exec closes the other end. */
	if (send(launch->link, "", 1, MSG_NOSIGNAL) == 1 &&
	    read(launch->link, &cause, sizeof(cause)) == sizeof(cause))
		return error_set(error, "cannot run %s: %s", launch->program, g_strerror(cause));
	fd_clear(&launch->link);
	return true;
}

int launch_wait(Launch *launch)
{
	int status = 0;

	waitpid(launch->pid, &status, 0);
	launch->pid = 0;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
