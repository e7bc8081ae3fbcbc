/* A limiter with a condition, compiled with a branch or in vectors with a mask. */
#include "workloads/advice/kernel.h"

static _Alignas(64) double x[SMALL], y[SMALL], z[SMALL];

OPAQUE static void kernel(double *restrict out, const double *a, const double *b, long n)
{
	for (long i = 0; i < n; i++) {
		double left = a[i], right = b[i];

		out[i] = left * right > 0 ? 2 * left * right / (left + right) : 0;
	}
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++) {
		x[i] = 1 + i % 7;
		y[i] = i % 8 ? 2 : -1;
	}
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(z, x, y, SMALL);
	return z[1];
}
