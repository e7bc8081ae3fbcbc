/* store/folder.h
 *
 * Where a user's sessions are kept: under PERFD_DIR if that is set, else under the user's state
 * folder. Each session is the file NAME.perfd.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The path of what `-i` names: a session or a file, or for NULL the latest session. */
char *folder_find_profile(const char *name_or_path, GError **error);

/* Whether a worker is writing the profile now. */
bool folder_profile_is_running(const char *path);
