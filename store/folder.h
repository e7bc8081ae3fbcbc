/* store/folder.h
 *
 * Where a user's sessions and cache are kept: under PERFD_DIR if that is set, else in the user's
 * state and cache folders. Each session is the file NAME.perfd, and the link `latest` leads to the
 * one begun last, wherever it was written.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/fd.h"

#define PROFILE_SUFFIX ".perfd"

/* Makes PERFD_DIR absolute, for the sake of processes that leave the current folder. */
void folder_fix_override(void);
/* PERFD_DIR, or NULL. */
const char *folder_override(void);
/* Lets other users make their own folders under a PERFD_DIR. */
void folder_share(const char *override);

char *folder_sessions(void);
char *folder_cache(void);
/* Makes a folder if need be, and checks that it is ours. */
bool folder_make_private(const char *path, GError **error);

/* Letters of any script, digits, and `.`, `_`, `+` or `-` after the first: 64 bytes at most. */
bool folder_check_name(const char *name, GError **error);
/* A name that passes that check and that no file of a session has, such as "heat-4242", or with a
 * `first_number` of 2, "heat-4242-2". */
char *folder_choose_name(const char *command, guint pid, guint first_number);
char *folder_session_path(const char *name);

/* The path of a session that exists. */
char *folder_find_session(const char *name, GError **error);
/* The path of what `-i` names: a session or a file, or for NULL the latest session. */
char *folder_find_profile(const char *name_or_path, GError **error);
/* The paths of all sessions, the one written last at the end. */
GPtrArray *folder_list_profiles(void);
/* The size of all that is in the sessions folder. */
guint64 folder_sessions_bytes(void);
void folder_set_latest(const char *path);
/* Makes a link, or changes it with no moment in which it is missing. Sets errno. */
bool folder_replace_link(const char *link, const char *target);

/* Deletes a profile and what lies beside it. Sets errno. */
bool folder_delete_profile(const char *path);

/* Why a profile could not be finished, or NULL. The text is kept as a link beside the file, since
 * a short link needs no room on a full disk. */
void folder_write_fault(const char *path, const char *fault);
char *folder_read_fault(const char *path);

/* Marks a profile as running for as long as the descriptor is open. Closing it drops this
 * process's SQLite locks on the file too, so close it last. */
Fd folder_mark_running(const char *path);
bool folder_profile_is_running(const char *path);
/* Asks a profile's worker to stop, with a link beside the file. That reaches one whose daemon is on
 * another host, or lost its socket at a logout. False if it still runs after ten seconds. */
bool folder_stop_profile(const char *path);
/* Whether that has been asked since the last call. */
bool folder_take_stop(const char *path);
