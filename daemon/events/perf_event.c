#include "daemon/events/perf_event.h"

#include <sys/syscall.h>

#include "base/error.h"
#include "bpf/records.h"
#include "daemon/events/hybrid.h"
#include "daemon/events/perf_record.h"
#include "daemon/machine.h"

/* The timer's shortest period is 10 µs. */
#define TIMER_LIMIT_HZ 100000

struct perf_event_attr perf_event_describe(guint source, guint64 period, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.exclude_guest = true,
		/* Otherwise precise samples gather in a buffer, and bypass the BPF program. */
		.wakeup_events = 1,
	};

	if (source != SOURCE_CPU_CLOCK) {
		attr.type = PERF_TYPE_HARDWARE;
		attr.config = source == SOURCE_CYCLES ? PERF_COUNT_HW_CPU_CYCLES
						      : PERF_COUNT_HW_INSTRUCTIONS;
		attr.config |= hybrid_pmu_type(cpu) << PERF_PMU_TYPE_SHIFT;
	}
	return attr;
}

void perf_event_set_precision(struct perf_event_attr *attr, guint precise_ip)
{
	attr->precise_ip = precise_ip;
#ifdef __x86_64__
	/* Without this, PEBS's address comes with the registers of the later interrupt, which may
	 * even be the kernel's. */
	attr->sample_type &= ~(guint64)PERF_SAMPLE_REGS_INTR;
	attr->sample_type |= precise_ip > 0 ? PERF_SAMPLE_REGS_INTR : 0;
	attr->sample_regs_intr = precise_ip > 0 ? PERF_REGISTERS : 0;
#endif
}

static Fd open_in_group(struct perf_event_attr *attr, int tid, int cpu, Fd leader, GError **error)
{
	Fd event = (Fd)syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	int cause = errno;

	if (event >= 0)
		return event;
	if ((cause == EACCES || cause == EPERM) && machine_perf_paranoia() > 2 && geteuid() != 0)
		error_set(error,
			  "perf_event_open: %s, since kernel.perf_event_paranoid is %d; run perfd "
			  "with sudo, or ask for `" ADMIN_LOWERS_PARANOIA "`",
			  g_strerror(cause), machine_perf_paranoia());
	else if (cause == EACCES || cause == EPERM)
		error_set(error,
			  "perf_event_open: %s; run as root, and in a container allow that call "
			  "and CAP_PERFMON",
			  g_strerror(cause));
	else if (cause == EMFILE)
		error_set(error, "perf_event_open: %s; raise `ulimit -Hn`", g_strerror(cause));
	else
		error_set_errno(error, "perf_event_open");
	errno = cause;
	return -1;
}

Fd perf_event_open(struct perf_event_attr *attr, int tid, int cpu, GError **error)
{
	return open_in_group(attr, tid, cpu, -1, error);
}

Fd perf_event_open_in_group(struct perf_event_attr *attr, int tid, Fd leader, GError **error)
{
	return open_in_group(attr, tid, -1, leader, error);
}

bool perf_event_read(Fd event, PerfReading *reading)
{
	return read(event, reading, sizeof(*reading)) == sizeof(*reading);
}

double perf_event_rate_limit_hz(void)
{
	gint64 limit = TIMER_LIMIT_HZ;

	machine_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &limit);
	return (double)MIN(limit, TIMER_LIMIT_HZ);
}
