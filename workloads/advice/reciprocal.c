/* Every element is divided by the same number, or multiplied by its reciprocal. */
#include "workloads/advice/kernel.h"

static _Alignas(64) double x[SMALL], y[SMALL];

OPAQUE static void kernel(double *out, const double *a, double norm, long n)
{
#ifdef FIXED
	double scale = 1 / norm;

	for (long i = 0; i < n; i++)
		out[i] = (a[i] + 1) * scale;
#else
	for (long i = 0; i < n; i++)
		out[i] = (a[i] + 1) / norm;
#endif
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = 1.1 + i;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(y, x, 3.7, SMALL);
	return y[1];
}
