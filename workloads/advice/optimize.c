/* A plain loop, compiled with or without optimization. */
#include "workloads/advice/kernel.h"

static _Alignas(64) double x[SMALL], y[SMALL];

OPAQUE static void kernel(double *out, const double *a, double factor, long n)
{
	for (long i = 0; i < n; i++)
		out[i] = factor * a[i] + a[i] * a[i];
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(y, x, 3, SMALL);
	return y[1];
}
