#include "daemon/target/slurm.h"

#include "base/error.h"
#include "daemon/target/process.h"

bool slurm_find_job(const char *id, GArray *pids, GError **error)
{
	g_autofree char *number = g_strstrip(g_strdup(id));
	g_autofree char *variable = g_strconcat("SLURM_JOB_ID=", number, NULL);
	g_autoptr(GArray) all = process_list_parents();
	g_autoptr(GHashTable) in_job = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < all->len; i++) {
		guint pid = g_array_index(all, Parentage, i).pid;

		if (process_has_variable(pid, variable))
			g_hash_table_add(in_job, GUINT_TO_POINTER(pid));
	}
	for (guint i = 0; i < all->len; i++) {
		Parentage one = g_array_index(all, Parentage, i);

		if (one.pid != (guint)getpid() &&
		    g_hash_table_contains(in_job, GUINT_TO_POINTER(one.pid)) &&
		    !g_hash_table_contains(in_job, GUINT_TO_POINTER(one.parent_pid)))
			g_array_append_val(pids, one.pid);
	}
	if (pids->len > MAX_TARGET_PIDS)
		return error_set(error, "Slurm job %s has over %d tasks here; use its --cgroup",
				 number, MAX_TARGET_PIDS);
	return pids->len > 0 || error_set(error,
					  "Slurm job %s has no process of yours on this node; "
					  "`squeue -j %s` names its nodes",
					  number, number);
}
