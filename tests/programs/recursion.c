/* Spends its time outside loops: `recursion add` in arithmetic, and `recursion load` on one load
 * that misses the cache. */
#include <string.h>
#include <time.h>

#define COUNT (1U << 22)

static unsigned links[COUNT];

static unsigned add(unsigned depth, unsigned value)
{
	unsigned mixed = value * 3 + depth;

	return depth ? add(depth - 1, add(depth - 1, mixed)) : mixed;
}

static unsigned load(unsigned depth, unsigned value)
{
	unsigned next = links[value]; /* misses */

	return depth ? load(depth - 1, load(depth - 1, next)) : next;
}

int main(int argc, char **argv)
{
	int loads = argc > 1 && strcmp(argv[1], "load") == 0;
	unsigned value = 0;

	for (unsigned i = 0; loads && i < COUNT; i++)
		links[i] = (i * 1664525 + 1013904223) % COUNT;
	for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
		value = loads ? load(16, value) : add(16, value);
	return value == 1 && argc > 2;
}
