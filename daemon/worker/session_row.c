#include "daemon/worker/session_row.h"

#include "daemon/machine.h"
#include "store/folder.h"

void session_row_describe(SessionRow *session, const char *command, guint pid, const char *name)
{
	CpuIdentity cpu = machine_cpu_identity();

	session->pid = pid;
	session->command = g_strdup(command);
	session->name = name ? g_strdup(name) : folder_choose_name(command, pid, 1);
	session->host = g_strdup(g_get_host_name());
	session->cpu_vendor = g_strdup(cpu.vendor);
	session->cpu_family = cpu.family;
	session->cpu_model = cpu.model;
}

void session_row_deinit(SessionRow *session)
{
	g_free(session->name);
	g_free(session->command);
	g_free(session->host);
	g_free(session->cpu_vendor);
	g_free(session->ending);
}
