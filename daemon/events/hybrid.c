#include "daemon/events/hybrid.h"

#include <sched.h>

#include "daemon/machine.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
/* The most that Linux can be built for. */
#define MAX_CPUS 8192

static const struct {
	const char *name;
	bool is_efficiency;
} pmus[] = { { "cpu_core", false }, { "cpu_atom", true }, { "cpu_lowpower", true } };

static GArray *list_cpus(guint pmu)
{
	g_autofree char *path = g_build_filename(PMU_FOLDER, pmus[pmu].name, "cpus", NULL);

	return machine_read_cpus(path);
}

static bool find_pmu(int cpu, guint *pmu)
{
	for (*pmu = 0; *pmu < G_N_ELEMENTS(pmus); ++*pmu) {
		g_autoptr(GArray) cpus = list_cpus(*pmu);

		for (guint i = 0; i < cpus->len; i++)
			if (g_array_index(cpus, int, i) == cpu)
				return true;
	}
	return false;
}

guint64 hybrid_pmu_type(int cpu)
{
	guint pmu = 0;
	gint64 type = 0;

	if (!find_pmu(cpu, &pmu))
		return 0;

	g_autofree char *path = g_build_filename(PMU_FOLDER, pmus[pmu].name, "type", NULL);
	return machine_read_number(path, &type) ? type : 0;
}

bool hybrid_is_efficiency_core(int cpu)
{
	guint pmu = 0;

	return find_pmu(cpu, &pmu) && pmus[pmu].is_efficiency;
}

bool hybrid_visit(bool efficiency_cores, void (*visit)(void *context), void *context)
{
	cpu_set_t before[MAX_CPUS / CPU_SETSIZE];
	cpu_set_t wanted[MAX_CPUS / CPU_SETSIZE] = { 0 };
	bool is_hybrid = false;

	for (guint pmu = 0; pmu < G_N_ELEMENTS(pmus); pmu++) {
		g_autoptr(GArray) cpus = list_cpus(pmu);

		is_hybrid |= cpus->len > 0;
		for (guint i = 0; i < cpus->len && pmus[pmu].is_efficiency == efficiency_cores; i++)
			CPU_SET_S(g_array_index(cpus, int, i), sizeof(wanted), wanted);
	}
	if (!is_hybrid && !efficiency_cores) {
		visit(context);
		return true;
	}
	if (sched_getaffinity(0, sizeof(before), before) != 0 ||
	    sched_setaffinity(0, sizeof(wanted), wanted) != 0)
		return false;
	visit(context);
	sched_setaffinity(0, sizeof(before), before);
	return true;
}
