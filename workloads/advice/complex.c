/* Complex products, with and without the check for infinities. */
#include <complex.h>

#include "workloads/advice/kernel.h"

static double complex x[SMALL], turns[SMALL];

OPAQUE static void kernel(double complex *a, const double complex *b, long n)
{
	for (long i = 0; i < n; i++)
		a[i] *= b[i];
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++) {
		x[i] = i;
		turns[i] = I;
	}
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(x, turns, SMALL);
	return creal(x[1]);
}
