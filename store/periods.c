#include "store/periods.h"

#include <sys/stat.h>

#include "base/error.h"
#include "store/folder.h"
#include "store/merge.h"

#define STAMP_FORMAT "%Y%m%dT%H%M%SZ"
#define ENDING_PATTERN "\\.[0-9]{8}T[0-9]{6}Z\\" PROFILE_SUFFIX "$"
#define ENDING_LENGTH (sizeof(".20260301T140200Z" PROFILE_SUFFIX) - 1)

static char *stem_of(const char *path)
{
	return g_strndup(path, strlen(path) - (g_str_has_suffix(path, PROFILE_SUFFIX)
						       ? strlen(PROFILE_SUFFIX)
						       : 0));
}

char *periods_path_for(const char *path, gint64 started_us)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(started_us / G_USEC_PER_SEC);
	g_autofree char *stamp = g_date_time_format(time, STAMP_FORMAT);
	g_autofree char *stem = stem_of(path);

	return g_strconcat(stem, ".", stamp, PROFILE_SUFFIX, NULL);
}

bool periods_is_one(const char *file_name)
{
	gsize length = strlen(file_name);

	return length > ENDING_LENGTH && file_name[length - ENDING_LENGTH] == '.' &&
	       g_regex_match_simple(ENDING_PATTERN, file_name, G_REGEX_RAW, 0);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *periods_list(const char *path)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *stem = stem_of(name);
	g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);

	for (const char *other; names && (other = g_dir_read_name(names));)
		if (g_str_has_prefix(other, stem) &&
		    strlen(other) == strlen(stem) + ENDING_LENGTH && periods_is_one(other))
			g_ptr_array_add(paths, g_build_filename(folder, other, NULL));
	g_ptr_array_sort(paths, compare_paths);
	return paths;
}

static double age_seconds(const struct stat *status)
{
	return (double)g_get_real_time() / G_USEC_PER_SEC - (double)status->st_mtime;
}

Profile *periods_load(const char *path, double since_seconds, GError **error)
{
	g_autoptr(GPtrArray) paths = periods_list(path);
	g_autoptr(Merge) merge = merge_create();
	guint count = 0;

	for (guint i = 0; i < paths->len; i++) {
		struct stat status;

		if (stat(paths->pdata[i], &status) != 0 || age_seconds(&status) > since_seconds + 1)
			continue;
		if (!merge_add_file(merge, paths->pdata[i], error))
			return NULL;
		count++;
	}
	if (count > 0)
		return merge_take_profile(merge);
	error_set(error,
		  paths->len > 0 ? "%s has no period that recent; give --since a longer time"
				 : "%s does not rotate; leave out --since, or start with --rotate",
		  path);
	return NULL;
}

guint64 periods_size_bytes(const char *path)
{
	g_autoptr(GPtrArray) paths = periods_list(path);
	guint64 total_bytes = 0;
	struct stat status;

	for (guint i = 0; i < paths->len; i++)
		if (stat(paths->pdata[i], &status) == 0)
			total_bytes += status.st_size;
	return total_bytes;
}

void periods_prune(const char *path, double keep_seconds, guint64 limit_bytes)
{
	g_autoptr(GPtrArray) paths = periods_list(path);
	guint64 kept_bytes = 0;

	for (guint i = paths->len; i-- > 0;) {
		struct stat status;

		if (stat(paths->pdata[i], &status) != 0)
			continue;
		kept_bytes += status.st_size;
		if ((age_seconds(&status) > keep_seconds + 1 || kept_bytes > limit_bytes) &&
		    !folder_profile_is_running(paths->pdata[i]))
			folder_delete_profile(paths->pdata[i]);
	}
}
