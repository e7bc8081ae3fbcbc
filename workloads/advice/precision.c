/* A vectorized loop that waits for the divider, in double or in single precision. */
#include "workloads/advice/kernel.h"

#ifdef FIXED
typedef float Real;
#else
typedef double Real;
#endif

static _Alignas(64) Real x[SMALL], y[SMALL];

OPAQUE static void kernel(Real *out, const Real *a, long n)
{
	for (long i = 0; i < n; i++)
		out[i] = a[i] / (a[i] + 1);
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = (Real)(1.1 + i);
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(y, x, SMALL);
	return y[1];
}
