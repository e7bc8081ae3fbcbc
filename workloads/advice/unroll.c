/* Points whose few coordinates are counted at run time, or known to the compiler. */
#include "workloads/advice/kernel.h"

#define DIMENSIONS 5

static unsigned points[SMALL][DIMENSIONS], sums[SMALL];

OPAQUE static void kernel(unsigned *out, const unsigned *point, long n, long dimensions)
{
	for (long i = 0; i < n; i++, point += dimensions) {
		unsigned sum = 0;

#ifdef FIXED
#pragma GCC unroll 8
		for (long d = 0; d < DIMENSIONS; d++)
#else
		for (long d = 0; d < dimensions; d++)
#endif
			sum += point[d];
		out[i] = sum;
	}
}

void prepare(void)
{
	for (unsigned i = 0; i < SMALL; i++)
		points[i][i % DIMENSIONS] = i;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(sums, points[0], SMALL, DIMENSIONS);
	return sums[1];
}
