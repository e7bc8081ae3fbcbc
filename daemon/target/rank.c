#include "daemon/target/rank.h"

#include <unistd.h>

#include "daemon/target/process.h"

/* Under mpirun within a Slurm job, Slurm's is that of mpirun's helper, so it comes last. */
static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
					 "SLURM_PROCID" };

guint rank_number_of(guint pid)
{
	g_auto(GStrv) environment = process_read_environment(pid);

	for (guint i = 0; i < G_N_ELEMENTS(variables); i++) {
		const char *text = g_environ_getenv(environment, variables[i]);
		guint64 rank = 0;

		if (text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT - 1, &rank, NULL))
			return rank + 1;
	}
	return 0;
}

char *rank_expand_path(const char *pattern, guint pid)
{
	GString *path = g_string_new(NULL);

	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || !at[1] || !strchr("hrp%", at[1]))
			g_string_append_c(path, *at);
		else if (*++at == 'h')
			g_string_append(path, g_get_host_name());
		else if (*at == '%')
			g_string_append_c(path, '%');
		else
			g_string_append_printf(path, "%u",
					       *at == 'p' ? pid
							  : MAX(rank_number_of(getpid()), 1) - 1);
	}
	return g_string_free(path, FALSE);
}
