/* store/periods.h
 *
 * A session that rotates writes a profile for each period, such as NAME.20260301T140200Z.perfd, by
 * the time in UTC at which the period began. NAME.perfd is then a link to the newest.
 */
#pragma once

#include "store/profile.h"

/* Each takes the path of the link. */
char *periods_path_for(const char *path, gint64 started_us);
/* Oldest first; empty if the session does not rotate. */
GPtrArray *periods_list(const char *path);
/* Those that were written within this time, merged. */
Profile *periods_load(const char *path, double since_seconds, GError **error);
guint64 periods_size_bytes(const char *path);
/* Deletes those that were last written longer ago, and then the oldest, until the rest fit. */
void periods_prune(const char *path, double keep_seconds, guint64 limit_bytes);

/* Whether a file has the name of a period. */
bool periods_is_one(const char *file_name);
