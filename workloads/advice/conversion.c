/* A filter on floats, whose constant is a double or a float. */
#include "workloads/advice/kernel.h"

#ifdef FIXED
#define DECAY 0.9f
#else
#define DECAY 0.9
#endif

static float x[SMALL], level;

OPAQUE static float kernel(float state, const float *a, long n)
{
	for (long i = 0; i < n; i++)
		state = state * DECAY + a[i];
	return state;
}

void prepare(void)
{
	for (int i = 0; i < SMALL; i++)
		x[i] = (float)(i % 7);
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		level = kernel(level, x, SMALL);
	return level;
}
