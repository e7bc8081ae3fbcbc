/* Samples that are narrowed in place, which the compiler's test for overlap sends to the scalar
 * version of the loop, or into an array of their own. */
#include "workloads/advice/kernel.h"

static _Alignas(64) unsigned samples[SMALL];
#ifdef FIXED
static _Alignas(64) unsigned narrow[SMALL];
#else
#define narrow samples
#endif

OPAQUE static void kernel(unsigned char *out, const unsigned *a, long n)
{
	for (long i = 0; i < n; i++)
		out[i] = (unsigned char)((a[i] + 128) >> 8);
}

void prepare(void)
{
	for (unsigned i = 0; i < SMALL; i++)
		samples[i] = 61 * i;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel((unsigned char *)narrow, samples, SMALL);
	return narrow[1];
}
