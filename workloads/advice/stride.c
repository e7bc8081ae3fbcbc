/* A matrix that is walked down its columns, or along its rows. */
#include "workloads/advice/kernel.h"

#define N 1500

static double matrix[N][N];

OPAQUE static void kernel(double m[N][N], long n)
{
	for (long outer = 0; outer < n; outer++)
		for (long inner = 0; inner < n; inner++)
#ifdef FIXED
			m[outer][inner] += 1;
#else
			m[inner][outer] += 1;
#endif
}

void prepare(void)
{
	kernel(matrix, N);
}

double run(void)
{
	kernel(matrix, N);
	return matrix[1][1];
}
