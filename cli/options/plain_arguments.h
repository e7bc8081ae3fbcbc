/* cli/options/plain_arguments.h
 *
 * The command line of a command that takes only --json and, perhaps, names.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	const char *names; /* For the usage line, such as "[NAME]"; NULL if it takes none. */
	guint least_names;
	guint most_names;
	const char *help; /* As argp takes it. */
} PlainSyntax;

typedef struct {
	bool json;
	char **names; /* The end of argv. */
} PlainArguments;

/* Exits, as argp does, after --help or a mistake. */
PlainArguments plain_arguments_parse(const PlainSyntax *syntax, int argc, char **argv);
