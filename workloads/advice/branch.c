/* A filter on random numbers, with a branch or without one. */
#include "workloads/advice/kernel.h"

#define COUNT 200000

static unsigned values[COUNT], kept[COUNT];
static long total;

OPAQUE static long kernel(unsigned *out, const unsigned *a, unsigned limit, long n)
{
	long count = 0;

	for (long i = 0; i < n; i++) {
#ifdef FIXED
		out[count] = a[i];
		count += a[i] < limit;
#else
		if (a[i] < limit)
			out[count++] = a[i];
#endif
	}
	return count;
}

void prepare(void)
{
	unsigned long state = 1;

	for (int i = 0; i < COUNT; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		values[i] = (unsigned)(state >> 32);
	}
}

double run(void)
{
	total += kernel(kept, values, 1U << 31, COUNT);
	return (double)total;
}
