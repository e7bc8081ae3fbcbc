/* A single-precision matrix product, on threads that live for a few milliseconds each. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "workloads/truth.h"

#define THREADS 2
#define ROWS 16 /* Of A and C, for each thread. */
#define DEPTH 256
#define COLUMNS 8192

typedef struct {
	Truth *truth;
	pthread_t thread;
	float a[ROWS][DEPTH];
	float c[ROWS][COLUMNS];
} Slice;

static float b[DEPTH][COLUMNS];

static const int SGEMM_LINE = __LINE__ + 7;
KERNEL static void sgemm(Slice *restrict slice, float alpha)
{
	for (int i = 0; i < ROWS; i++) {
		for (int k = 0; k < DEPTH; k++) {
			float scale = alpha * slice->a[i][k];

			for (int j = 0; j < COLUMNS; j++)
				slice->c[i][j] += scale * b[k][j];
		}
	}
}

static void *multiply_slice(void *data)
{
	Slice *slice = data;

	MEASURE(slice->truth, sgemm(slice, 0.5F), SGEMM_LINE, ROWS * DEPTH, COLUMNS);
	return NULL;
}

static void fill(float *values, int count)
{
	for (int i = 0; i < count; i++)
		values[i] = (float)(i % 7 - 3);
}

int main(int argc, char **argv)
{
	static Slice slices[THREADS];
	Truth *truth = truth_create(__FILE__, argc > 1 ? argv[1] : NULL);

	for (int k = 0; k < DEPTH; k++)
		fill(b[k], COLUMNS);
	for (int t = 0; t < THREADS; t++) {
		slices[t].truth = truth;
		for (int i = 0; i < ROWS; i++)
			fill(slices[t].a[i], DEPTH);
	}
	while (truth_repeat(truth)) {
		for (int t = 0; t < THREADS; t++)
			if (pthread_create(&slices[t].thread, NULL, multiply_slice, &slices[t]))
				errx(EXIT_FAILURE, "cannot start a thread");
		for (int t = 0; t < THREADS; t++)
			pthread_join(slices[t].thread, NULL);
	}
	truth_finish(truth, slices[0].c[0][0]);
}
