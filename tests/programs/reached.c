/* A loop that only a roundabout way can count. The arguments say which, and for how many seconds
 * of CPU time it runs. Prints its iterations in all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline, aligned(256)))
#define CALLS 50000

typedef unsigned long Step(unsigned long sum, unsigned long count);

static unsigned long total;

APART static unsigned long stir(unsigned long sum, unsigned long count)
{
	for (unsigned long i = 0; i < count; i++)
		sum = (sum ^ i) * 0x9e3779b97f4a7c15;
	return sum;
}

APART static unsigned long skip(unsigned long sum, unsigned long count)
{
	return sum + count;
}

/* Keeps its own entry out of the loop's line of the cache. */
APART static unsigned long prepare(unsigned long sum, unsigned long count)
{
	return stir(sum, count) + 1;
}

APART static unsigned long choose(unsigned long sum, unsigned long count)
{
	return count % 2 ? skip(sum, count) : stir(sum, count);
}

static Step *volatile steps[] = { stir, skip, prepare };

APART static unsigned long by_pointer(unsigned long sum, unsigned long calls)
{
	for (unsigned long i = 0; i < calls; i++)
		sum = steps[i % 2](sum, 100);
	total += calls / 2 * 100;
	return sum;
}

APART static unsigned long by_tail_call(unsigned long sum, unsigned long calls)
{
	for (unsigned long i = 0; i < calls; i++)
		sum = choose(sum, 100 + i % 2);
	total += calls / 2 * 100;
	return sum;
}

/* Calls of some microseconds, in no loop that has a counter. */
APART static unsigned long in_no_counted_loop(unsigned long sum)
{
	do {
		sum = steps[2](sum >> 8, 8000) >> 20;
		total += 8000;
	} while (sum % 0x4000 != 0 && total % (8000UL * CALLS) != 0);
	return sum + total;
}

/* Its one cursor passes through memory, where the data flow loses it. */
APART static unsigned long by_hidden_cursor(unsigned long sum, unsigned long end)
{
	static volatile unsigned long relay;

	for (volatile unsigned long at = 0; at < end; at = relay) {
		sum = (sum ^ at) * 0x9e3779b97f4a7c15;
		relay = at + (at % 6 ? 4 : 2);
	}
	total += end / 3;
	return sum;
}

int main(int argc, char **argv)
{
	unsigned long sum = 1;

	if (argc != 3)
		return 2;
	while (clock() < strtol(argv[2], NULL, 10) * CLOCKS_PER_SEC) {
		if (strcmp(argv[1], "pointer") == 0)
			sum = by_pointer(sum, CALLS);
		else if (strcmp(argv[1], "tail") == 0)
			sum = by_tail_call(sum, CALLS);
		else if (strcmp(argv[1], "hidden") == 0)
			sum = by_hidden_cursor(sum, 3UL << 20);
		else
			sum = in_no_counted_loop(sum);
	}
	printf("%lu\n", total);
	return 0;
}
