/* cli/session/summary.h
 *
 * A session as the commands that control sessions describe it.
 */
#pragma once

#include "cli/json/value.h"
#include "store/profile.h"

typedef struct {
	char *path;
	bool running;
	Profile *profile; /* With its session alone. */
} SessionSummary;

bool session_summary_init(SessionSummary *summary, const char *path, GError **error);
void session_summary_deinit(SessionSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SessionSummary, session_summary_deinit)

/* "running", "finished" or "incomplete". */
const char *session_state(const SessionRow *session, bool running);
/* Why one that no longer runs ended. */
const char *session_ending(const SessionRow *session);
/* Such as "2026-03-01 14:02:11", in local time. The caller frees it. */
char *session_start_time(const SessionRow *session);

json_t *session_to_json(const SessionRow *session, const char *path, bool running);
void session_print_json(const SessionRow *session, const char *path, bool running);

/* One line on standard error: what the session took, and what to do next. The name is NULL for the
 * latest session. */
void session_print_outcome(const SessionRow *session, const char *name_or_path);
