/* Does 2 flop in each of the 3 iterations of its inner loop, 3,000 times for each repeat. */
#include <stdlib.h>

double a[3000], b[3000];
int width = 3;

int main(int argc, char **argv)
{
	long repeats = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

	for (long r = 0; r < repeats; r++)
		for (int i = 0; i < 1000; i++)
			for (int k = 0; k < width; k++)
				a[3 * i + k] += b[3 * i + k] * 2.5;
	return 0;
}
