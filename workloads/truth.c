#include "workloads/truth.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_LOOPS 16
#define EXIT_USAGE 2

typedef struct {
	int line;
	double cpu_s;
	double entries;
	double iterations;
} Loop;

struct Truth {
	const char *file;
	double limit;
	bool limit_is_seconds;
	double repeats;
	pthread_mutex_t lock;
	Loop loops[MAX_LOOPS];
	int loop_count;
};

static double read_clock_s(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

Truth *truth_create(const char *file, const char *amount)
{
	char *unit = NULL;
	double limit = strtod(amount ? amount : "1s", &unit);

	if (!(limit > 0) || (strcmp(unit, "s") != 0 && strcmp(unit, "x") != 0))
		errx(EXIT_USAGE, "give CPU time, such as 2.5s, or repeats, such as 100x");

	Truth *truth = malloc(sizeof(*truth));
	if (!truth)
		err(EXIT_FAILURE, "cannot start");
	*truth = (Truth){ .file = file, .limit = limit, .limit_is_seconds = *unit == 's' };
	pthread_mutex_init(&truth->lock, NULL);
	return truth;
}

bool truth_repeat(Truth *truth)
{
	double done =
		truth->limit_is_seconds ? read_clock_s(CLOCK_PROCESS_CPUTIME_ID) : truth->repeats;

	if (truth->repeats > 0 && done >= truth->limit)
		return false;
	truth->repeats++;
	return true;
}

double truth_thread_seconds(void)
{
	return read_clock_s(CLOCK_THREAD_CPUTIME_ID);
}

static Loop *find_or_add_loop(Truth *truth, int line)
{
	for (int i = 0; i < truth->loop_count; i++)
		if (truth->loops[i].line == line)
			return &truth->loops[i];
	if (truth->loop_count == MAX_LOOPS)
		errx(EXIT_FAILURE, "cannot measure more than %d loops", MAX_LOOPS);
	truth->loops[truth->loop_count].line = line;
	return &truth->loops[truth->loop_count++];
}

void truth_count(Truth *truth, int line, double begin_s, double entries, double trips)
{
	double cpu_s = truth_thread_seconds() - begin_s;

	pthread_mutex_lock(&truth->lock);
	Loop *loop = find_or_add_loop(truth, line);
	loop->cpu_s += cpu_s;
	loop->entries += entries;
	loop->iterations += entries * trips;
	pthread_mutex_unlock(&truth->lock);
}

void truth_finish(Truth *truth, double checksum)
{
	double cpu_s = read_clock_s(CLOCK_PROCESS_CPUTIME_ID);

	printf("{\"cpu_seconds\": %.6f, \"repeats\": %.0f, \"checksum\": \"%g\", \"loops\": [",
	       cpu_s, truth->repeats, checksum);
	for (int i = 0; i < truth->loop_count; i++) {
		const Loop *loop = &truth->loops[i];

		printf("%s\n  {\"file\": \"%s\", \"line\": %d, \"share\": %.4f, "
		       "\"iterations\": %.0f, \"trips\": %.10g}",
		       i ? "," : "", truth->file, loop->line, loop->cpu_s / cpu_s, loop->iterations,
		       loop->iterations / loop->entries);
	}
	puts("\n]}");
	pthread_mutex_destroy(&truth->lock);
	free(truth);
}
