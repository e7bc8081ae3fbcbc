/* A vectorized loop, compiled for any x86-64 CPU or for one with AVX2. */
#include "workloads/advice/kernel.h"

static _Alignas(64) float x[SMALL], y[SMALL], z[SMALL];

OPAQUE static void kernel(float *out, const float *a, const float *b, long n)
{
	for (long i = 0; i < n; i++)
		out[i] = (a[i] + b[i]) * (a[i] + 2) * (b[i] + 3);
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = y[i] = (float)(i % 7);
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(z, x, y, SMALL);
	return z[1];
}
