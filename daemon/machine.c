#include "daemon/machine.h"

#include <linux/version.h>
#include <stdlib.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/clock.h"

#define MAX_CPUS 65536

CpuIdentity machine_cpu_identity(void)
{
	CpuIdentity identity = { 0 };
#ifdef __x86_64__
	guint words[3];
	guint signature;
	guint other[3];

	__cpuid(0, signature, words[0], words[2], words[1]);
	memcpy(identity.vendor, words, sizeof(words));
	__cpuid(1, signature, other[0], other[1], other[2]);
	identity.family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	identity.model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
#endif
	return identity;
}

#ifdef __x86_64__
#define ADD_TO_FIRST "add %1, %0"
#else
#define ADD_TO_FIRST "add %0, %0, %1"
#endif

double machine_measure_clock_hz(void)
{
	enum {
		ADDS = 500,
		TURNS = 400,
		TRIALS = 16
	};
	guint64 fastest_ns = G_MAXUINT64;
	guint64 sum = 0;

	/* An interruption can only lengthen a trial. The step is in a register because some cores
	 * fold the addition of a constant while they rename. */
	for (guint trial = 0; trial < TRIALS; trial++) {
		guint64 start_ns = clock_now_ns();

		for (guint turn = 0; turn < TURNS; turn++)
			__asm__ volatile(".rept %c2\n" ADD_TO_FIRST "\n.endr"
					 : "+r"(sum)
					 : "r"(start_ns), "i"(ADDS));

		guint64 elapsed_ns = clock_now_ns() - start_ns;
		fastest_ns = MIN(fastest_ns, elapsed_ns);
	}
	return (double)ADDS * TURNS * NS_PER_SECOND / (double)MAX(fastest_ns, 1);
}

GArray *machine_parse_cpus(const char *list)
{
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));

	for (char *at = (char *)list; g_ascii_isdigit(*at); at += *at == ',') {
		guint64 first = g_ascii_strtoull(at, &at, 10);
		guint64 last = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : first;

		for (guint64 cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
			g_array_append_vals(cpus, &(int){ (int)cpu }, 1);
	}
	return cpus;
}

GArray *machine_read_cpus(const char *path)
{
	g_autofree char *list = NULL;

	return machine_parse_cpus(g_file_get_contents(path, &list, NULL, NULL) ? list : "");
}

GArray *machine_online_cpus(void)
{
	return machine_read_cpus("/sys/devices/system/cpu/online");
}

static bool is_between(guint kernel, guint first, guint fixed)
{
	return kernel >= first && kernel < fixed;
}

KernelFaults machine_find_faults(const char *release, const char *version)
{
	/* Debian's release always ends in .0, and its version has the true number. */
	const char *debian = strstr(version, "Debian ");
	char *at = (char *)(debian ? debian + strlen("Debian ") : release);
	guint numbers[3];

	for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
		numbers[i] = (guint)g_ascii_strtoull(at + (*at == '.'), &at, 10);

	guint kernel = KERNEL_VERSION(numbers[0], numbers[1], numbers[2]);
	return (KernelFaults){
		.freezes_on_stacks =
			is_between(kernel, KERNEL_VERSION(5, 19, 0), KERNEL_VERSION(6, 1, 36)) ||
			is_between(kernel, KERNEL_VERSION(6, 2, 0), KERNEL_VERSION(6, 3, 10)),
		.freezes_on_bursts =
			is_between(kernel, KERNEL_VERSION(6, 16, 0), KERNEL_VERSION(6, 17, 8)),
	};
}

KernelFaults machine_faults(void)
{
	g_autofree char *ubuntu = NULL;
	struct utsname system = { 0 };

	uname(&system);
	/* Ubuntu's release ends in .0 too, and this file ends with the true number. */
	if (g_file_get_contents("/proc/version_signature", &ubuntu, NULL, NULL) &&
	    strchr(ubuntu, ' '))
		return machine_find_faults(strrchr(ubuntu, ' ') + 1, "");
	return machine_find_faults(system.release, system.version);
}

bool machine_read_number(const char *path, gint64 *value)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) &&
	       g_ascii_string_to_signed(g_strstrip(text), 10, G_MININT64, G_MAXINT64, value, NULL);
}

int machine_perf_paranoia(void)
{
	gint64 level = 0;

	machine_read_number("/proc/sys/kernel/perf_event_paranoid", &level);
	return (int)level;
}
