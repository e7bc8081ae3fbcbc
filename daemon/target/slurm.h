/* daemon/target/slurm.h
 *
 * A Slurm job's processes on this node. Slurm puts the job's id in the environment of each, however
 * the site tracks them otherwise.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Appends the pids (guint) of those that we may read and whose parents are not in the job. */
bool slurm_find_job(const char *id, GArray *pids, GError **error);
