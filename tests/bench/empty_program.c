/* tests/bench/empty_program.c
 *
 * The floor for the cost of a sample: runs a BPF program that does nothing, on a timer on each CPU,
 * at the rate in the argument. Prints a line once it does, and ends with its input.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "bpf/records.h"
#include "daemon/events/perf_event.h"
#include "daemon/machine.h"

int main(int argc, char **argv)
{
	const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					    { .code = BPF_JMP | BPF_EXIT } };
	int program = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "empty", "", nothing, 2, NULL);
	guint64 rate_hz = g_ascii_strtoull(argv[argc - 1], NULL, 10);
	g_autoptr(GArray) cpus = machine_online_cpus();

	for (guint i = 0; i < cpus->len; i++) {
		struct perf_event_attr attr =
			perf_event_describe(SOURCE_CPU_CLOCK, NS_PER_SECOND / MAX(rate_hz, 1), -1);
		Fd event = perf_event_open(&attr, -1, g_array_index(cpus, int, i), NULL);

		if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program) != 0 ||
		    ioctl(event, PERF_EVENT_IOC_ENABLE, 0) != 0)
			err(EXIT_FAILURE, "cannot attach the program");
	}
	puts("running");
	fflush(stdout);
	return getchar() == EOF ? EXIT_SUCCESS : EXIT_FAILURE;
}
