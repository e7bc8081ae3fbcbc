/* Runs of about 0.15 ms, in no loop that has a counter. Prints their iterations in all. */
#include <stdio.h>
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

int main(void)
{
	unsigned long sum = 1;

	while (sum % 16 != 0 || clock() < 3 * CLOCKS_PER_SEC)
		sum = stir(sum >> 8, TRIPS + (sum >> 8) % TRIPS / 4) >> 20;
	printf("%lu\n", total);
	return 0;
}
