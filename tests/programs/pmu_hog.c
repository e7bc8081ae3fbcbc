/* Usage: pmu_hog shared|pinned COMMAND...
 * Asks for more of CPU 0's counters than there are, and runs a command that inherits them. The
 * kernel shares the counters with other events, or, if these are pinned, gives others none. */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.pinned = argc > 1 && strcmp(argv[1], "pinned") == 0 };

	for (int i = 0; i < 12; i++)
		if (argc < 3 || syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) < 0)
			return 1;
	return execvp(argv[2], argv + 2);
}
