/* A dot product, summed in one variable or in four. */
#include "workloads/advice/kernel.h"

static double x[SMALL], y[SMALL], total;

OPAQUE static double kernel(const double *a, const double *b, long n)
{
#ifdef FIXED
	double s0 = 0, s1 = 0, s2 = 0, s3 = 0;

	for (long i = 0; i < n; i += 4) {
		s0 += a[i] * b[i];
		s1 += a[i + 1] * b[i + 1];
		s2 += a[i + 2] * b[i + 2];
		s3 += a[i + 3] * b[i + 3];
	}
	return s0 + s1 + s2 + s3;
#else
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[i] * b[i];
	return sum;
#endif
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = y[i] = i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		total += kernel(x, y, SMALL);
	return total;
}
