/* A small function that is called for each element, or inlined. */
#include "workloads/advice/kernel.h"

#ifdef FIXED
#define HELPER inline
#else
#define HELPER OPAQUE
#endif

static double x[SMALL], y[SMALL];

static HELPER double blend(double a, double b)
{
	return a * 0.25 + b;
}

OPAQUE static void kernel(double *out, const double *a, long n)
{
	for (long i = 0; i < n; i++)
		out[i] = blend(out[i], a[i]);
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = 1 + i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(y, x, SMALL);
	return y[1];
}
