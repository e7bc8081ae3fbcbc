#include <stdlib.h>

#include "cli/command.h"
#include "cli/options/plain_arguments.h"
#include "cli/session/summary.h"
#include "cli/text/table.h"
#include "store/folder.h"

static const PlainSyntax syntax = {
	.names = "[NAME|FILE]",
	.most_names = 1,
	.help = "Describes a session: by default, your latest."
		"\vExamples:\n"
		"  perfd status\n"
		"  perfd status heat-4242 --json",
};

static void print_text(const SessionSummary *summary)
{
	static const Column columns[2] = { 0 };
	const SessionRow *session = &summary->profile->session;
	const char *state = session_state(session, summary->running);
	g_autoptr(Terminal) terminal = terminal_create();
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autofree char *started = session_start_time(session);

	table_add(table, "Session");
	table_add(table, "%s", session->name);
	table_add(table, "State");
	if (summary->running && !session->complete)
		table_add(table, "%s", state);
	else
		table_add(table, "%s: %s", state, session_ending(session));
	table_add(table, "Target");
	if (session->pid)
		table_add(table, "%s (pid %u) on %s", session->command, session->pid,
			  session->host);
	else
		table_add(table, "%s on %s", session->command, session->host);
	table_add(table, "Time");
	table_add(table, "%.1f s from %s", session->elapsed_seconds, started);
	table_add(table, "Samples");
	table_add(table, "%" G_GUINT64_FORMAT " of %s, %" G_GUINT64_FORMAT " lost",
		  session->samples, profile_event_name(session->event), session->lost);
	table_add(table, "Rate");
	table_add(table, "%.0f Hz, for an estimated %.2f%% of the job's time", session->rate_hz,
		  100 * session->cost);
	table_add(table, "File");
	table_add(table, "%s", summary->path);
	table_print(table, terminal);
}

int command_status(int argc, char **argv, GError **error)
{
	PlainArguments arguments = plain_arguments_parse(&syntax, argc, argv);
	g_autofree char *path = folder_find_profile(arguments.names[0], error);
	g_auto(SessionSummary) summary = { 0 };

	if (!path || !session_summary_init(&summary, path, error))
		return EXIT_FAILURE;
	if (arguments.json)
		session_print_json(&summary.profile->session, path, summary.running);
	else
		print_text(&summary);
	return EXIT_SUCCESS;
}
