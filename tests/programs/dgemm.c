/* Multiplies matrices with the system's BLAS, and prints the flop and the CPU time that it took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define N 1200

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
	    const double *, const int *, const double *, const int *, const double *, double *,
	    const int *);

int main(int argc, char **argv)
{
	static double a[N * N], b[N * N], c[N * N];
	double wanted_seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	double seconds = 0;
	double flop = 0;
	const double one = 1;
	const int n = N;

	for (int i = 0; i < N * N; i++)
		a[i] = b[i] = 1 + i % 3;
	for (clock_t begin = clock(); seconds < wanted_seconds;) {
		flop += 2.0 * N * N * N;
		dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
		seconds = (double)(clock() - begin) / CLOCKS_PER_SEC;
	}
	printf("{\"flop\": %.0f, \"cpu_seconds\": %f}\n", flop, seconds);
}
