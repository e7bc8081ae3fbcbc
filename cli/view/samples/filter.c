#include "cli/view/samples/filter.h"

const char *core_choice_name(CoreChoice cores)
{
	return cores == CORES_EFFICIENCY ? "efficiency" : "performance";
}

char *view_filter_to_options(ViewFilter filter)
{
	GString *text = g_string_new(NULL);

	if (filter.rank_number)
		g_string_append_printf(text, " --rank %u", filter.rank_number - 1);
	if (filter.pid)
		g_string_append_printf(text, " --pid %u", filter.pid);
	if (filter.tid)
		g_string_append_printf(text, " --thread %u", filter.tid);
	if (filter.cores)
		g_string_append_printf(text, " --cores %s", core_choice_name(filter.cores));
	return g_string_free(text, FALSE);
}
