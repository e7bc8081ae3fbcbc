/* Heat spreads over a plate, by Gauss-Seidel sweeps. The argument is their number. */
#include <stdio.h>
#include <stdlib.h>

#define N 500

static double plate[N][N];

__attribute__((noinline)) void sweep(double u[N][N])
{
	for (int i = 1; i < N - 1; i++)
		for (int j = 1; j < N - 1; j++)
			u[i][j] = (u[i][j - 1] + u[i][j + 1] + u[i - 1][j] + u[i + 1][j]) / 4;
}

int main(int argc, char **argv)
{
	long sweeps = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;

	for (int i = 0; i < N; i++)
		for (int j = 0; j < N; j++)
			plate[i][j] = i == 0 ? 100 : 20;
	while (sweeps-- > 0)
		sweep(plate);
	printf("%.3f degrees at the centre\n", plate[N / 2][N / 2]);
	return 0;
}
