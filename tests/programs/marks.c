/* A puppet with four small functions to put breakpoints on. Any signal would end it.
 *
 *     where           answers with their addresses
 *     spin MS         calls none of them
 *     pattern COUNT   calls mark_0(i), mark_1(i) and mark_1(i) for each i from 0
 *     others COUNT    calls all but mark_0, and answers with the CPU milliseconds that it took
 *     background      runs the pattern without end in a new thread, and answers with its id
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DEFINE_MARK(name)                                                                          \
	__attribute__((noinline)) void name(long value)                                            \
	{                                                                                          \
		__asm__ volatile("# " #name : : "r"(value));                                       \
	}

DEFINE_MARK(mark_0)
DEFINE_MARK(mark_1)
DEFINE_MARK(mark_2)
DEFINE_MARK(mark_3)

static long cpu_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void run_pattern(long count)
{
	for (long i = 0; i < count; i++) {
		mark_0(i);
		mark_1(i);
		mark_1(i);
	}
}

static void run_others(long count)
{
	for (long i = 0; i < count; i++) {
		mark_1(i);
		mark_2(i);
		mark_3(i);
	}
}

static void *run_in_background(void *started)
{
	printf("%d", gettid());
	sem_post(started);
	run_pattern(1L << 62);
	return NULL;
}

__attribute__((aligned(64), noinline)) static void carry_out(const char *verb, long number)
{
	static sem_t started;
	long begin_ms = cpu_ms();
	pthread_t thread;

	if (strcmp(verb, "where") == 0) {
		printf("%p %p %p %p", (void *)mark_0, (void *)mark_1, (void *)mark_2,
		       (void *)mark_3);
	} else if (strcmp(verb, "spin") == 0) {
		while (cpu_ms() < begin_ms + number)
			for (volatile int turn = 0; turn < 100000; turn++)
				continue;
	} else if (strcmp(verb, "pattern") == 0) {
		run_pattern(number);
	} else if (strcmp(verb, "others") == 0) {
		run_others(number);
		printf("%ld", cpu_ms() - begin_ms);
	} else if (sem_init(&started, 0, 0) == 0 &&
		   pthread_create(&thread, NULL, run_in_background, &started) == 0) {
		sem_wait(&started);
	}
}

int main(void)
{
	char line[64];

	while (puts("") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof(line), stdin)) {
		char *rest = line;
		const char *verb = strsep(&rest, " \n");

		carry_out(verb, strtol(rest ?: "", NULL, 10));
	}
	return 0;
}
