/* tests/bench/crowd.c
 *
 * Jobs of many parts. Each reads a number of seconds, works about that long, and prints the CPU
 * seconds that it and its children took meanwhile.
 *
 *   crowd threads     2,000 threads at once
 *   crowd processes   200 short programs a second
 *   crowd endless     reads nothing, and spins
 */
#include <glib.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define THREADS 2000
#define PROCESSES_A_SECOND 200

static double used_s(int whose)
{
	struct rusage usage;

	getrusage(whose, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void *spin(void *length_s)
{
	for (struct timespec used = { 0 }; (double)timespec_ns(used) < *(double *)length_s * 1e9;) {
		for (volatile int turn = 0; turn < 10000; turn++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return NULL;
}

static void run_threads(double length_s)
{
	static pthread_t threads[THREADS];
	double each_s = length_s / THREADS;
	guint count = 0;

	while (count < THREADS && pthread_create(&threads[count], NULL, spin, &each_s) == 0)
		count++;
	while (count > 0)
		pthread_join(threads[--count], NULL);
}

static void run_processes(double length_s)
{
	gint64 next_us = g_get_monotonic_time();
	pid_t child;

	for (guint i = 0; i < (guint)(length_s * PROCESSES_A_SECOND); i++) {
		if (posix_spawn(&child, "/proc/self/exe", NULL, NULL,
				(char *[]){ "crowd", "brief", NULL }, environ) == 0)
			waitpid(child, NULL, 0);
		next_us += G_USEC_PER_SEC / PROCESSES_A_SECOND;

		gint64 left_us = next_us - g_get_monotonic_time();
		g_usleep(MAX(left_us, 0));
	}
}

int main(int argc, char **argv)
{
	const char *shape = argv[argc - 1];
	char line[64];

	if (g_str_equal(shape, "brief") || g_str_equal(shape, "endless"))
		return spin(&(double){ *shape == 'b' ? 0.003 : 1e6 }) != NULL;
	while (fgets(line, sizeof(line), stdin)) {
		double before_s = used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN);

		(g_str_equal(shape, "threads") ? run_threads : run_processes)(strtod(line, NULL));
		printf("%g\n", used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN) - before_s);
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}
