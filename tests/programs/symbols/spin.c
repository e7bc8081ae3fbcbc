/* A loop over inlined calls, and a static function. Only symbolized, never run. */
#include "kernel.h"

long other(long value);

static __attribute__((noinline)) long hidden(long value)
{
	return step(value) / (value | 1);
}

__attribute__((noinline)) long spin(long count)
{
	long sum = 1;

	for (long i = 0; i < count; i++)
		sum += step(sum + i); /* in spin */
	return sum;
}

int main(int argc, char **argv)
{
	return (int)(spin(argc) + other(argv[0][0]) + hidden(argc));
}
