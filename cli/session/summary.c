#include "cli/session/summary.h"

#include "base/text.h"
#include "store/folder.h"

bool session_summary_init(SessionSummary *summary, const char *path, GError **error)
{
	/* In this order, a session that ends meanwhile is not taken for one that was killed. */
	summary->running = folder_profile_is_running(path);
	summary->path = g_strdup(path);
	summary->profile = profile_load_session(path, error);
	return summary->profile != NULL;
}

void session_summary_deinit(SessionSummary *summary)
{
	g_clear_pointer(&summary->profile, profile_destroy);
	g_free(summary->path);
}

const char *session_state(const SessionRow *session, bool running)
{
	if (session->complete)
		return "finished";
	return running ? "running" : "incomplete";
}

const char *session_ending(const SessionRow *session)
{
	return session->ending ?: "its worker was killed";
}

char *session_start_time(const SessionRow *session)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local(session->started_us / G_USEC_PER_SEC);

	return time ? g_date_time_format(time, "%F %T") : g_strdup("unknown");
}

json_t *session_to_json(const SessionRow *session, const char *path, bool running)
{
	return json_pack("{so ss so so sI so ss sf sf sf sf sI sI sb so}", "name",
			 json_from_bytes(session->name), "state", session_state(session, running),
			 "path", json_from_bytes(path), "command",
			 json_from_bytes(session->command), "pid", (json_int_t)session->pid, "host",
			 json_from_bytes(session->host), "event",
			 profile_event_name(session->event), "rate_hz", session->rate_hz, "cost",
			 session->cost, "started", (double)session->started_us / G_USEC_PER_SEC,
			 "elapsed_seconds", session->elapsed_seconds, "samples",
			 (json_int_t)session->samples, "lost", (json_int_t)session->lost,
			 "complete", session->complete, "ending", json_from_bytes(session->ending));
}

void session_print_json(const SessionRow *session, const char *path, bool running)
{
	json_t *document = json_pack("{si}", "schema", JSON_SCHEMA);

	json_object_update_new(document, session_to_json(session, path, running));
	json_print_new(document);
}

void session_print_outcome(const SessionRow *session, const char *name_or_path)
{
	g_autofree char *quoted = g_shell_quote(name_or_path ?: "");
	g_autofree char *line = g_strdup_printf(
		"%s: %" G_GUINT64_FORMAT " sample%s in %.1f s, %" G_GUINT64_FORMAT
		" lost; %s. Next: perfd report%s%s",
		session->name, session->samples, session->samples == 1 ? "" : "s", session->elapsed_seconds, session->lost,
		session_ending(session), name_or_path ? " -i " : "",
 name_or_path && strpbrk(name_or_path, " '\"\\$&;|<>()*?`#") ? quoted : name_or_path ?: "");
	g_autofree char *printable = text_printable(line);

	fprintf(stderr, "%s\n", printable);
}
