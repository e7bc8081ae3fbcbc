/* A running total behind a pointer, which any store to the array might change. */
#include "workloads/advice/kernel.h"

static double x[SMALL], y[SMALL], total;

#ifdef FIXED
#define UNALIASED restrict
#else
#define UNALIASED
#endif

OPAQUE static void kernel(double *UNALIASED sum, double *copy, const double *a, long n)
{
	for (long i = 0; i < n; i++) {
		copy[i] = a[i];
		*sum += a[i];
	}
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(&total, y, x, SMALL);
	return total;
}
