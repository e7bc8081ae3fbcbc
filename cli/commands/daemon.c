#include <argp.h>
#include <stdlib.h>

#include "cli/command.h"
#include "daemon/daemon.h"

enum {
	KEY_EXIT_WHEN_IDLE = 256,
	KEY_DETACH
};

static const char help[] =
	"Runs the daemon, which owns the perf events and the BPF program, until SIGTERM. You need "
	"not: `perfd start` starts one when none runs. It listens on /run/perfd/socket, on the "
	"socket that systemd passes, or in PERFD_DIR."
	"\vExamples:\n"
	"  sudo systemctl enable --now perfd.socket\n"
	"  sudo PERFD_DIR=/srv/perfd perfd daemon";

static const struct argp_option options[] = {
	{ "exit-when-idle", KEY_EXIT_WHEN_IDLE, NULL, 0, "Exit after 30 s with no session", 0 },
	{ "detach", KEY_DETACH, NULL, OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

static error_t parse_option(int key, G_GNUC_UNUSED char *text, struct argp_state *state)
{
	DaemonOptions *chosen = state->input;

	if (key == KEY_EXIT_WHEN_IDLE)
		chosen->exit_when_idle = true;
	else if (key == KEY_DETACH)
		chosen->detach = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

int command_daemon(int argc, char **argv, GError **error)
{
	const struct argp parser = { .options = options, .parser = parse_option, .doc = help };
	DaemonOptions chosen = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &chosen);
	return daemon_run(chosen, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
