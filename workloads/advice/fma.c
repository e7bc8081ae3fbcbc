/* Horner's rule, compiled with or without fused multiply-adds. */
#include "workloads/advice/kernel.h"

static double coefficients[SMALL], total;

OPAQUE static double kernel(const double *c, double x, long n)
{
	double value = total;

	for (long i = 0; i < n; i++)
		value = value * x + c[i];
	return value;
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		coefficients[i] = i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		total = kernel(coefficients, 0.5, SMALL);
	return total;
}
