/* cli/command.h
 *
 * A command is one file in cli/commands/ and one line in cli/commands.def.
 */
#pragma once

#include <glib.h>

/* Returns the exit status. With the error set, the caller prints it and chooses the status.
 * argv[0] is "perfd NAME", which argp uses in its messages. */
typedef int CommandFunc(int argc, char **argv, GError **error);

#define COMMAND(name, summary) CommandFunc command_##name;
#include "cli/commands.def"
#undef COMMAND
