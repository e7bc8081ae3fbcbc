#include "tools/stopwatch.h"

#include <stdlib.h>

#define CHAIN_TURNS 100
#define CHAIN_CYCLES (100 * CHAIN_TURNS)
#define MIN_RUNS 3

static guint64 read_ticks(void)
{
	guint32 low = 0, high = 0;

#ifdef __x86_64__
	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
#endif
	return (guint64)high << 32 | low;
}

static void do_nothing(G_GNUC_UNUSED void *data)
{
}

/* It adds a register, since some cores fold the adds of a constant. */
static void add_in_a_chain(G_GNUC_UNUSED void *data)
{
#ifdef __x86_64__
	guint64 sum = 0, one = 1;

	for (guint turn = 0; turn < CHAIN_TURNS; turn++)
		__asm__ volatile(".rept 100; add %1, %0; .endr" : "+r"(sum) : "r"(one));
#endif
}

/* Goes on until the least has stood for `sustain_ticks`, but for gains too small to matter. */
static double least_ticks(void (*work)(void *), void *data, double sustain_ticks)
{
	guint64 least = G_MAXUINT64, end = 0;

	for (guint run = 0; run < MIN_RUNS || read_ticks() < end; run++) {
		guint64 start = read_ticks();

		work(data);

		guint64 ticks = read_ticks() - start;

		if (ticks + ticks / 32 < least)
			end = start + (guint64)sustain_ticks;
		least = MIN(least, ticks);
	}
	return (double)least;
}

double stopwatch_cycles(void (*work)(void *), void *data, guint sustain_cycles)
{
	double overhead = least_ticks(do_nothing, NULL, 0);
	double chain_before = least_ticks(add_in_a_chain, NULL, 0);
	double ticks = least_ticks(work, data, sustain_cycles * chain_before / CHAIN_CYCLES);
	double chain_after = least_ticks(add_in_a_chain, NULL, 0);

	/* The clock rate drifts, and the least run had the fastest clock. */
	return (ticks - overhead) / (MIN(chain_before, chain_after) - overhead) * CHAIN_CYCLES;
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double stopwatch_best(double *cycles, guint rounds)
{
	qsort(cycles, rounds, sizeof(*cycles), compare_doubles);
	return cycles[MIN(2, rounds - 1)];
}
