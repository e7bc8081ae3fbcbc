/* Running sums of more columns than there are registers, in one loop or in three. */
#include "workloads/advice/kernel.h"

#define COLUMNS 24
#define THIRD (COLUMNS / 3)
#define ROWS 150

static long table[ROWS][COLUMNS], sums[COLUMNS];

/* The loops over the columns are unrolled, so that each sum is a variable. */
static inline __attribute__((always_inline)) void add_columns(long *out, long (*rows)[COLUMNS],
							      long n, int first, int count)
{
	long sum[COLUMNS] = { 0 };

	for (long i = 0; i < n; i++) {
#pragma GCC unroll 24
		for (int j = 0; j < count; j++)
			sum[j] = (sum[j] ^ i) + rows[i][first + j];
	}
#pragma GCC unroll 24
	for (int j = 0; j < count; j++)
		out[first + j] = sum[j];
}

OPAQUE static void kernel(long *out, long (*rows)[COLUMNS], long n)
{
#ifdef FIXED
	add_columns(out, rows, n, 0, THIRD);
	add_columns(out, rows, n, THIRD, THIRD);
	add_columns(out, rows, n, 2 * THIRD, THIRD);
#else
	add_columns(out, rows, n, 0, COLUMNS);
#endif
}

void prepare(void)
{
	for (int i = 0; i < ROWS * COLUMNS; i++)
		table[i / COLUMNS][i % COLUMNS] = i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(sums, table, ROWS);
	return (double)sums[1];
}
