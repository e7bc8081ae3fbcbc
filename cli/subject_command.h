/* cli/subject_command.h
 *
 * What `perfd loop` and `perfd function` share: all but how a name is looked up.
 */
#pragma once

#include "cli/options/subject_options.h"

typedef struct {
	const char *name;    /* For the usage line, such as "ID". */
	const char *missing; /* What to say when none is given. */
	const char *help;    /* As argp takes it. */
	/* Exits, as argp does, after a mistake. May be NULL. */
	void (*check_name)(struct argp_state *state, const char *name);
	Subject *(*find)(const View *view, const char *name, const SubjectOptions *options,
			 GError **error);
} SubjectCommand;

int subject_command_run(const SubjectCommand *command, int argc, char **argv, GError **error);
