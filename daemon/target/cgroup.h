/* daemon/target/cgroup.h
 *
 * Control groups as targets, of either version.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The folder of a cgroup that is named by its folder, or as /proc/PID/cgroup names it. */
char *cgroup_find(const char *name, GError **error);
/* The folder of a systemd unit's cgroup; "nginx" means "nginx.service". */
char *cgroup_find_unit(const char *unit, GError **error);

/* Whether the folder is a cgroup that this user may profile: root any, others their own. */
bool cgroup_check(const char *folder, uid_t uid, GError **error);

/* The pids (guint) in it and beneath it; NULL if it is gone. */
GArray *cgroup_list_processes(const char *folder);
