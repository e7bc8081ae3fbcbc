#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/options/plain_arguments.h"
#include "cli/session/summary.h"
#include "daemon/client.h"
#include "store/folder.h"

static const PlainSyntax syntax = {
	.names = "[NAME]",
	.most_names = 1,
	.help = "Ends a session, and returns once its profile is complete. The job runs on. With "
		"one "
		"session running, no name is needed."
		"\vExamples:\n"
		"  perfd stop\n"
		"  perfd stop heat-4242",
};

/* A session that our daemon does not know may still be writing, or run under another. */
static bool load_when_written(SessionSummary *summary, const char *path, GError **error)
{
	if (!session_summary_init(summary, path, error))
		return false;

	const SessionRow *session = &summary->profile->session;
	if (!summary->running || session->complete)
		return true;
	if (!folder_stop_profile(path))
		return error_set(error, "%s is still running on %s; try again, or stop it there",
				 session->name, session->host);
	session_summary_deinit(summary);
	return session_summary_init(summary, path, error);
}

static bool tell_outcome(const char *path, const char *name, bool json, GError **error)
{
	g_auto(SessionSummary) summary = { 0 };

	if (!load_when_written(&summary, path, error))
		return false;

	const SessionRow *session = &summary.profile->session;
	if (json)
		session_print_json(session, path, false);
	else if (session->complete)
		session_print_outcome(session, name);
	return session->complete ||
	       error_set(error, "%s is incomplete, since %s; `perfd report` shows what it has",
			 session->name, session_ending(session));
}

int command_stop(int argc, char **argv, GError **error)
{
	PlainArguments arguments = plain_arguments_parse(&syntax, argc, argv);
	g_autofree char *stopped = client_stop(arguments.names[0], error);

	if (!stopped)
		return EXIT_FAILURE;

	/* One that has ended by itself is no fault: the caller could not have known. */
	const char *name = *stopped ? stopped : arguments.names[0];
	g_autofree char *path = name ? folder_find_session(name, *stopped ? NULL : error)
				     : folder_find_profile(NULL, error);
	if (path)
		return tell_outcome(path, name, arguments.json, error) ? EXIT_SUCCESS
								       : EXIT_FAILURE;
	/* A session of `record -o` is in no folder of ours, and tells of its own outcome. */
	if (*stopped && arguments.json)
		json_print_new(json_pack("{si so}", "schema", JSON_SCHEMA, "name",
					 json_from_bytes(stopped)));
	return EXIT_SUCCESS;
}
