#include "daemon/target/cgroup.h"

#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/error.h"

static bool is_cgroup(const char *folder)
{
	struct statfs system;

	return statfs(folder, &system) == 0 && g_file_test(folder, G_FILE_TEST_IS_DIR) &&
	       (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

/* Version 2 first, since it may share the machine with version 1. */
static GPtrArray *list_mounts(void)
{
	GPtrArray *mounts = g_ptr_array_new_with_free_func(g_free);
	FILE *table = setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; table && (mount = getmntent(table));) {
		if (g_str_equal(mount->mnt_type, "cgroup2"))
			g_ptr_array_insert(mounts, 0, g_strdup(mount->mnt_dir));
		else if (g_str_equal(mount->mnt_type, "cgroup"))
			g_ptr_array_add(mounts, g_strdup(mount->mnt_dir));
	}
	if (table)
		endmntent(table);
	return mounts;
}

/* The folder and all beneath it. */
static GPtrArray *list_folders(const char *top)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
	FTS *tree = fts_open((char *[]){ (char *)top, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);

	for (const FTSENT *entry; tree && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_D)
			g_ptr_array_add(folders, g_strdup(entry->fts_path));
	if (tree)
		fts_close(tree);
	return folders;
}

char *cgroup_find(const char *name, GError **error)
{
	g_autoptr(GPtrArray) mounts = list_mounts();

	if (is_cgroup(name))
		return realpath(name, NULL);
	for (guint i = 0; i < mounts->len; i++) {
		g_autofree char *folder = g_build_filename(mounts->pdata[i], name, NULL);

		if (is_cgroup(folder))
			return realpath(folder, NULL);
	}
	error_set(error, "there is no cgroup %s; /proc/PID/cgroup names a process's", name);
	return NULL;
}

char *cgroup_find_unit(const char *unit, GError **error)
{
	g_autoptr(GPtrArray) mounts = list_mounts();
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *service = g_strconcat(unit, ".service", NULL);

	for (guint i = 0; i < mounts->len && found->len == 0; i++) {
		g_autoptr(GPtrArray) folders = list_folders(mounts->pdata[i]);

		for (guint j = 1; j < folders->len; j++) {
			const char *name = strrchr(folders->pdata[j], '/') + 1;

			if (g_str_equal(name, service) ||
			    (g_str_equal(name, unit) && strchr(unit, '.')))
				g_ptr_array_add(found, g_strdup(folders->pdata[j]));
		}
	}
	if (found->len == 1)
		return g_ptr_array_steal_index(found, 0);
	if (found->len == 0)
		error_set(error, "the unit %s is not running; see `systemctl status`", unit);
	else
		error_set(error, "%u units are named %s; choose one, as with --cgroup %s",
			  found->len, unit, (const char *)found->pdata[0]);
	return NULL;
}

/* By its text alone: looking up any other path could wait for ever on a file server. */
static bool is_under_a_mount(const char *folder)
{
	g_autoptr(GPtrArray) mounts = list_mounts();
	g_autofree char *inside = g_strconcat(folder, "/", NULL);

	for (guint i = 0; i < mounts->len && !strstr(inside, "/../"); i++)
		if (g_str_has_prefix(inside, mounts->pdata[i]) &&
		    inside[strlen(mounts->pdata[i])] == '/')
			return true;
	return false;
}

bool cgroup_check(const char *folder, uid_t uid, GError **error)
{
	struct stat status;

	if (!is_under_a_mount(folder) || !is_cgroup(folder) || stat(folder, &status) != 0)
		return error_set(error, "the daemon finds no cgroup at %s", folder);
	return uid == 0 || status.st_uid == uid ||
	       error_set(error,
			 "no permission to profile %s: it is another user's; run perfd as root",
			 folder);
}

GArray *cgroup_list_processes(const char *folder)
{
	if (!is_cgroup(folder))
		return NULL;

	GArray *pids = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autoptr(GPtrArray) folders = list_folders(folder);
	for (guint i = 0; i < folders->len; i++) {
		g_autofree char *path = g_build_filename(folders->pdata[i], "cgroup.procs", NULL);
		g_autofree char *list = NULL;

		if (!g_file_get_contents(path, &list, NULL, NULL))
			continue;
		/* A process outside our namespace is listed as 0. */
		for (char *at = list; g_ascii_isdigit(*at); at++) {
			guint pid = g_ascii_strtoull(at, &at, 10);

			if (pid != 0)
				g_array_append_val(pids, pid);
		}
	}
	return pids;
}
