/* Each index is checked, or the whole range once. */
#include <stdlib.h>

#include "workloads/advice/kernel.h"

typedef struct {
	unsigned *items;
	long length;
} Slice;

static unsigned x[SMALL], y[SMALL], z[SMALL];

static inline void check(Slice slice, long index)
{
	if (index >= slice.length)
		abort();
}

OPAQUE static void kernel(Slice out, Slice a, Slice b, long n)
{
#ifdef FIXED
	check(out, n - 1);
	check(a, n - 1);
	check(b, n - 1);
#endif
	for (long i = 0; i < n; i++) {
#ifndef FIXED
		check(out, i);
		check(a, i);
		check(b, i);
#endif
		out.items[i] = a.items[i] + b.items[i];
	}
}

void prepare(void)
{
	for (unsigned i = 0; i < SMALL; i++)
		x[i] = y[i] = i % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel((Slice){ z, SMALL }, (Slice){ x, SMALL }, (Slice){ y, SMALL }, SMALL);
	return z[1];
}
