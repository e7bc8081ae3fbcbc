/* A histogram that is updated atomically, or in a copy of its own that is added at the end. */
#include "workloads/advice/kernel.h"

#define BINS 64

static unsigned char keys[SMALL];
static long totals[BINS];

OPAQUE static void kernel(long *bins, const unsigned char *key, long n)
{
#ifdef FIXED
	long own[BINS] = { 0 };

	for (long i = 0; i < n; i++)
		own[key[i]]++;
	for (int i = 0; i < BINS; i++)
		__atomic_fetch_add(&bins[i], own[i], __ATOMIC_RELAXED);
#else
	for (long i = 0; i < n; i++)
		__atomic_fetch_add(&bins[key[i]], 1, __ATOMIC_RELAXED);
#endif
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		keys[i] = (unsigned char)(i * 7 % BINS);
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(totals, keys, SMALL);
	return (double)totals[1];
}
