/* Runs of about 0.15 ms, in no loop that has a counter, for so many seconds of CPU time. Prints
 * their iterations in all. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TRIPS 100000

static unsigned long total;

__attribute__((noinline)) static unsigned long stir(unsigned long sum, unsigned long count)
{
	for (unsigned long i = 0; i < count; i++)
		sum = (sum ^ i) * 0x9e3779b97f4a7c15;
	total += count;
	return sum;
}

int main(int argc, char **argv)
{
	unsigned long sum = 1;

	if (argc != 2)
		return 2;
	while (sum % 16 != 0 || clock() < strtol(argv[1], NULL, 10) * CLOCKS_PER_SEC)
		sum = stir(sum >> 8, TRIPS + (sum >> 8) % TRIPS / 4) >> 20;
	printf("%lu\n", total);
	return 0;
}
