/* cli/options/view_options.h
 *
 * The options of every command that reads a profile, and the View that they ask for.
 */
#pragma once

#include <argp.h>

#include "cli/view/view.h"

typedef struct {
	const char *input; /* A session or a file; NULL for the latest session. */
	bool json;
	guint top; /* 0 leaves it to each list. */
	ViewFilter filter;
	double since_seconds; /* 0 for the one file. */
	const Uarch *uarch;   /* NULL for the CPU that was profiled. */
} ViewOptions;

/* An argp's `children`. Their input is a ViewOptions, which a command that has no parser of its
 * own passes to argp_parse, and any other sets as child_inputs[0]. They take an argument that the
 * command leaves as the profile. */
extern const struct argp_child view_options_children[];
extern const struct argp view_options_argp;
/* These leave --json or --input out of the help. It is for the command to refuse it. */
extern const struct argp view_options_argp_without_json;
extern const struct argp view_options_argp_without_input;
/* Without --json, and with no --pid, --rank, --cores or --since: for following a session. */
extern const struct argp view_options_live_argp;

/* The values of options. Each exits, as argp does, after a mistake. */
guint view_options_parse_positive(struct argp_state *state, const char *option, const char *text);
const Uarch *view_options_parse_uarch(struct argp_state *state, const char *name);

View *view_options_open(const ViewOptions *options, GError **error);

/* How many of a list's rows to show: --top, or else `usual`. */
guint view_options_limit(const ViewOptions *options, guint usual, guint count);

/* A command line that shows the same profile and thread: `perfd COMMAND -i ...`. */
char *view_options_command(const ViewOptions *options, const char *command);
/* A word as a shell needs it, in quotes only if it must be. */
char *view_options_quote(const char *word);
