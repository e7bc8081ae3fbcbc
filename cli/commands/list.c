#include <stdlib.h>

#include "base/compare.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/options/plain_arguments.h"
#include "cli/session/summary.h"
#include "cli/text/table.h"
#include "store/folder.h"

static const PlainSyntax syntax = {
	.help = "Lists your sessions, running and finished, the oldest first."
		"\vExamples:\n"
		"  perfd list\n"
		"  perfd list --json",
};

static int compare_starts(const void *left, const void *right)
{
	gint64 a = ((const SessionSummary *)left)->profile->session.started_us;
	gint64 b = ((const SessionSummary *)right)->profile->session.started_us;

	return COMPARE(a, b);
}

/* A damaged profile is named on standard error, and hides no other. */
static GArray *load_summaries(void)
{
	GArray *summaries = g_array_new(FALSE, FALSE, sizeof(SessionSummary));
	g_autoptr(GPtrArray) paths = folder_list_profiles();

	g_array_set_clear_func(summaries, (GDestroyNotify)session_summary_deinit);
	for (guint i = 0; i < paths->len; i++) {
		g_autoptr(GError) error = NULL;
		SessionSummary summary;

		if (session_summary_init(&summary, paths->pdata[i], &error)) {
			g_array_append_val(summaries, summary);
		} else {
			g_autofree char *message = text_printable(error->message);

			fprintf(stderr, "perfd: %s\n", message);
			session_summary_deinit(&summary);
		}
	}
	g_array_sort(summaries, compare_starts);
	return summaries;
}

static void print_json(const GArray *summaries)
{
	json_t *sessions = json_array();

	for (guint i = 0; i < summaries->len; i++) {
		const SessionSummary *one = &g_array_index(summaries, SessionSummary, i);

		json_array_append_new(
			sessions, session_to_json(&one->profile->session, one->path, one->running));
	}
	json_print_new(json_pack("{si so}", "schema", JSON_SCHEMA, "sessions", sessions));
}

static void print_table(const GArray *summaries)
{
	static const Column columns[] = {
		{ .title = "Name" },
		{ .title = "State" },
		{ .title = "Samples", .right_aligned = true },
		{ .title = "Time", .right_aligned = true },
		{ .title = "Started", .optional = true },
		{ .title = "Pid", .right_aligned = true, .optional = true },
		{ .title = "Command", .shorten = text_cut_end, .optional = true },
	};
	g_autoptr(Terminal) terminal = terminal_create();
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < summaries->len; i++) {
		const SessionSummary *one = &g_array_index(summaries, SessionSummary, i);
		const SessionRow *session = &one->profile->session;
		g_autofree char *started = session_start_time(session);

		table_add(table, "%s", session->name);
		table_add(table, "%s", session_state(session, one->running));
		table_add(table, "%" G_GUINT64_FORMAT, session->samples);
		table_add(table, "%.1f s", session->elapsed_seconds);
		table_add(table, "%s", started);
		table_add(table, "%u", session->pid);
		table_add(table, "%s", session->command);
	}
	table_print(table, terminal);
}

int command_list(int argc, char **argv, G_GNUC_UNUSED GError **error)
{
	PlainArguments arguments = plain_arguments_parse(&syntax, argc, argv);
	g_autoptr(GArray) summaries = load_summaries();

	if (arguments.json)
		print_json(summaries);
	else if (summaries->len > 0)
		print_table(summaries);
	else
		fputs("You have no session yet; begin one with `perfd start --pid PID`.\n", stderr);
	return EXIT_SUCCESS;
}
