/* A time-step loop with no time of its own, around an inlined loop that calls `exp`, and a
 * recursion. The argument is the number of steps. Tests know the lines of its loops and calls. */
#include <math.h>
#include <stdlib.h>

#define COUNT 20000

static double values[COUNT];

static inline __attribute__((always_inline)) void decay(double rate)
{
	for (int i = 0; i < COUNT; i++)
		values[i] += exp(-rate * i);
}

__attribute__((noinline)) void solve(int rounds)
{
	for (int round = 1; round <= rounds; round++)
		decay(1e-5 * round);
}

__attribute__((noinline)) long fibonacci(long n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **argv)
{
	long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 100;

	for (long step = 0; step < steps; step++) {
		solve(argc * 10);
		values[0] += (double)fibonacci(24 + step % 2);
	}
	return values[0] < 0;
}
