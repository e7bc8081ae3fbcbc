/* Each function spends its time on the line that is marked. The argument is the function's name. */
#include <string.h>
#include <time.h>

#define COUNT (1L << 22)
#define STEPS 100000

static long table[COUNT];
static volatile double sink;

__attribute__((noinline)) static long chase(long at)
{
	long sum = 0;

	for (long i = 0; i < STEPS; i++) {
		at = table[at]; /* chase */
		sum += at ^ i;
	}
	sink = (double)sum;
	return at;
}

/* The divide is the last instruction before two ways join. */
__attribute__((noinline)) static double divide(double x, double y)
{
	for (long i = 0; i < STEPS; i++) {
		if (__builtin_expect(i & 63, 1))
			x /= y; /* divide */
		__asm__ volatile("");
	}
	return x;
}

int main(int argc, char **argv)
{
	int chases = argc > 1 && strcmp(argv[1], "chase") == 0;
	long at = 0;

	for (long i = 0; chases && i < COUNT; i++)
		table[i] = (i * 1664525 + 1013904223) % COUNT;
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 3;) {
		if (chases)
			at = chase(at);
		else
			sink = divide(1.7, 1 + 1e-7 * argc);
	}
	return 0;
}
