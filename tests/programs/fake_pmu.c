/* Preloaded, it answers requests for hardware events as the variable PMU says, and notes each
 * request's CPU and PMU type in the file that PMU_LOG names.
 *
 *     an errno's number   they fail with it
 *     silent              they open, and never fire
 *     timer               they count nanoseconds, and fire
 *     shared              the same, but they say that they had a counter for half of the time
 *     starved             or for none of it
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>

#define MAX_FDS 4096

long syscall(long number, ...);

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables) */
static char is_hardware[MAX_FDS];

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t got = syscall(SYS_read, fd, buffer, size);
	const char *behaviour = getenv("PMU") ?: "";
	unsigned long long *running_ns = (unsigned long long *)buffer + 2;

	if (got != 3 * sizeof(*running_ns) || fd >= MAX_FDS || !is_hardware[fd])
		return got;
	if (strcmp(behaviour, "shared") == 0)
		*running_ns /= 2;
	if (strcmp(behaviour, "starved") == 0)
		*running_ns = 0;
	return got;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		is_hardware[fd] = 0;
	return (int)syscall(SYS_close, fd);
}

static void note_request(const struct perf_event_attr *attr, long cpu)
{
	FILE *log = getenv("PMU_LOG") ? fopen(getenv("PMU_LOG"), "a") : NULL;

	if (log) {
		fprintf(log, "cpu %d type %llu\n", (int)cpu, attr->config >> PERF_PMU_TYPE_SHIFT);
		fclose(log);
	}
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	const char *behaviour = getenv("PMU") ?: "";
	struct perf_event_attr attr;
	void *words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, void *);
	va_end(list);
	if (number == SYS_perf_event_open &&
	    ((struct perf_event_attr *)words[0])->type == PERF_TYPE_HARDWARE) {
		attr = *(struct perf_event_attr *)words[0];
		note_request(&attr, (long)words[2]);
		errno = attr.precise_ip ? EOPNOTSUPP : (int)strtol(behaviour, NULL, 10);
		if (errno != 0)
			return -1;
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = strcmp(behaviour, "silent") == 0 ? PERF_COUNT_SW_DUMMY
							       : PERF_COUNT_SW_CPU_CLOCK;
		words[0] = &attr;
	}

	long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	if (words[0] == &attr && result >= 0 && result < MAX_FDS)
		is_hardware[result] = 1;
	return result;
}
