/* daemon/machine.h
 *
 * Facts about this machine's CPUs and kernel.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"

#define ADMIN_LOWERS_PARANOIA "sysctl kernel.perf_event_paranoid=2"

typedef struct {
	char vendor[13]; /* "" off x86. */
	guint family;
	guint model;
} CpuIdentity;

CpuIdentity machine_cpu_identity(void);

/* Times a chain of dependent adds, for about a millisecond. The time stamp counter runs at
 * another rate than the core, so it cannot tell. */
double machine_measure_clock_hz(void);

/* The CPUs (as int) of a list such as "0,2-3". */
GArray *machine_parse_cpus(const char *list);
/* The same from a file of the kernel's; empty if it cannot be read. */
GArray *machine_read_cpus(const char *path);
GArray *machine_online_cpus(void);

/* What can freeze the whole machine, and so is left undone. */
typedef struct {
	bool freezes_on_stacks; /* When an interrupt reads user memory. */
	bool freezes_on_bursts; /* When a timer event reaches its limit. */
} KernelFaults;

/* The arguments are uname's. */
KernelFaults machine_find_faults(const char *release, const char *version);
KernelFaults machine_faults(void);

/* Above 2, only root may open perf events. */
int machine_perf_paranoia(void);

/* A number in a file of /proc or /sys. */
bool machine_read_number(const char *path, gint64 *value);
