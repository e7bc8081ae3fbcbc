/* tests/bench/victim.c
 *
 * Jobs that measure what a profiler costs them. Each reads a number of seconds, works that long,
 * prints one figure, and waits for the next number.
 *
 *   victim spin       the fraction of its time that interrupts and breakpoints took
 *   victim deep       the median length of an interrupt, with 20 frames on its stack
 *   victim pingpong   the CPU seconds that two processes need to trade a byte through pipes
 */
#include <err.h>
#include <glib.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A shorter gap is the loop's own time; a longer one is another task's turn on the CPU. */
#define MIN_INTERRUPT_S 0.4e-6
#define MAX_INTERRUPT_S 200e-6

/* Long enough to hold several samples, so that the median batch pays for them. */
#define BATCH_ROUND_TRIPS 2000

/* A walk with a breakpoint in it must still take less than the longest interrupt. */
#define LONGEST_LIST 8

typedef struct Node {
	const struct Node *volatile next;
} Node;

typedef struct {
	int to_fd;
	int from_fd;
	clockid_t clock;
} Partner;

static double read_clock_s(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Only breakpoints can count this loop, so perfd spends all of its budget on the job. */
static void walk_list(const Node *node)
{
	while (node)
		node = node->next;
}

static double spin(double length_s)
{
	Node nodes[LONGEST_LIST] = { 0 };
	guint32 random = 1;

	for (int i = 1; i < LONGEST_LIST; i++)
		nodes[i].next = &nodes[i - 1];

	double last_s = read_clock_s(CLOCK_MONOTONIC);
	double worked_s = 0;
	double interrupted_s = 0;

	while (worked_s + interrupted_s < length_s) {
		double now_s = read_clock_s(CLOCK_MONOTONIC);
		double gap_s = now_s - last_s;

		if (gap_s < MIN_INTERRUPT_S)
			worked_s += gap_s;
		else if (gap_s < MAX_INTERRUPT_S)
			interrupted_s += gap_s;
		last_s = now_s;
		random = random * 1664525 + 1013904223;
		walk_list(&nodes[(random >> 16) % LONGEST_LIST]);
	}
	return interrupted_s / (worked_s + interrupted_s);
}

static Partner start_partner(void)
{
	int there[2];
	int back[2];
	clockid_t clock;
	char byte;

	if (pipe(there) != 0 || pipe(back) != 0)
		err(EXIT_FAILURE, "cannot make pipes");
	pid_t pid = fork();
	if (pid == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			continue;
		_exit(EXIT_SUCCESS);
	}
	if (pid < 0 || clock_getcpuclockid(pid, &clock) != 0)
		errx(EXIT_FAILURE, "cannot start the second process");
	close(back[1]);
	return (Partner){ .to_fd = there[1], .from_fd = back[0], .clock = clock };
}

static double pair_cpu_s(const Partner *partner)
{
	return read_clock_s(CLOCK_THREAD_CPUTIME_ID) + read_clock_s(partner->clock);
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* With main and the C library's start, there are 20 frames. */
#define LEVELS 16

__attribute__((noinline)) static double watch_gaps(double length_s, int levels)
{
	g_autoptr(GArray) gaps_s = g_array_new(FALSE, FALSE, sizeof(double));
	double end_s = read_clock_s(CLOCK_MONOTONIC) + length_s;

	if (levels > 1)
		return watch_gaps(length_s, levels - 1);
	for (double last_s = read_clock_s(CLOCK_MONOTONIC); last_s < end_s;) {
		double gap_s = read_clock_s(CLOCK_MONOTONIC) - last_s;

		last_s += gap_s;
		if (gap_s > 2 * MIN_INTERRUPT_S)
			g_array_append_val(gaps_s, gap_s);
	}
	g_array_sort(gaps_s, compare_doubles);
	return gaps_s->len > 0 ? g_array_index(gaps_s, double, gaps_s->len / 2) : 0;
}

static double ping_pong(const Partner *partner, double length_s)
{
	g_autoptr(GArray) batches_s = g_array_new(FALSE, FALSE, sizeof(double));
	double end_s = pair_cpu_s(partner) + length_s;
	char byte = 0;

	do {
		double begin_s = pair_cpu_s(partner);

		for (int i = 0; i < BATCH_ROUND_TRIPS; i++)
			if (write(partner->to_fd, &byte, 1) != 1 ||
			    read(partner->from_fd, &byte, 1) != 1)
				errx(EXIT_FAILURE, "the second process is gone");
		double batch_s = pair_cpu_s(partner) - begin_s;
		g_array_append_val(batches_s, batch_s);
	} while (pair_cpu_s(partner) < end_s);
	g_array_sort(batches_s, compare_doubles);
	return g_array_index(batches_s, double, batches_s->len / 2) / BATCH_ROUND_TRIPS;
}

/* On one CPU, each byte costs a context switch, and no wake-up of an idle CPU adds noise. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) != 0)
		err(EXIT_FAILURE, "cannot stay on one CPU");
}

int main(int argc, char **argv)
{
	if (argc != 2 ||
	    !g_strv_contains((const char *[]){ "spin", "deep", "pingpong", NULL }, argv[1]))
		errx(2, "usage: victim (spin | deep | pingpong)");

	gboolean is_deep = g_str_equal(argv[1], "deep");
	gboolean spins = is_deep || g_str_equal(argv[1], "spin");
	char line[64];

	stay_on_this_cpu();
	Partner partner = spins ? (Partner){ 0 } : start_partner();
	while (fgets(line, sizeof(line), stdin)) {
		double length_s = strtod(line, NULL);

		printf("%g\n", is_deep ? watch_gaps(length_s, LEVELS)
			       : spins ? spin(length_s)
				       : ping_pong(&partner, length_s));
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}
