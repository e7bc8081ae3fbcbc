/* STREAM's add and triad on OpenMP threads: loops that wait on memory, in outlined functions. */
#include <omp.h>

#include "workloads/truth.h"

#define N (1 << 21)

static double a[N], b[N], c[N];

static const int ADD_LINE = __LINE__ + 7;
KERNEL static void add(Truth *truth)
{
#pragma omp parallel
	{
		double begin_s = truth_thread_seconds();
#pragma omp for schedule(static) nowait
		for (long i = 0; i < N; i++)
			c[i] = a[i] + b[i];
		truth_count(truth, ADD_LINE, begin_s, 1, (double)N / omp_get_num_threads());
	}
}

static const int TRIAD_LINE = __LINE__ + 7;
KERNEL static void triad(Truth *truth, double scalar)
{
#pragma omp parallel
	{
		double begin_s = truth_thread_seconds();
#pragma omp for schedule(static) nowait
		for (long i = 0; i < N; i++)
			a[i] = b[i] + scalar * c[i];
		truth_count(truth, TRIAD_LINE, begin_s, 1, (double)N / omp_get_num_threads());
	}
}

int main(int argc, char **argv)
{
	Truth *truth = truth_create(__FILE__, argc > 1 ? argv[1] : NULL);

#pragma omp parallel for schedule(static)
	for (long i = 0; i < N; i++) {
		a[i] = 1;
		b[i] = 2;
		c[i] = 3;
	}
	while (truth_repeat(truth)) {
		add(truth);
		triad(truth, 0.5);
		triad(truth, 0.25);
	}
	truth_finish(truth, a[N / 2]);
}
