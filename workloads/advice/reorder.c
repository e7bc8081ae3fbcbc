/* A Gauss-Seidel row: the cell that was just computed goes through every add, or only one. */
#include "workloads/advice/kernel.h"

static double above[SMALL], row[SMALL], below[SMALL];

OPAQUE static void kernel(double *restrict u, const double *up, const double *down, int n)
{
	for (int j = 1; j < n - 1; j++)
#ifdef FIXED
		u[j] = (u[j + 1] + up[j] + down[j] + u[j - 1]) / 4;
#else
		u[j] = (u[j - 1] + u[j + 1] + up[j] + down[j]) / 4;
#endif
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		above[i] = row[i] = below[i] = 1 + i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(row, above, below, SMALL);
	return row[SMALL / 2];
}
