/* Gauss-Seidel on a 2-D grid: each cell waits for its left neighbour, which was just stored. */
#include "workloads/truth.h"

#define N 1000

static double grid[N][N];

static const int RELAX_LINE = __LINE__ + 4;
KERNEL static void relax(double u[N][N])
{
	for (int i = 1; i < N - 1; i++)
		for (int j = 1; j < N - 1; j++)
			u[i][j] = (u[i][j - 1] + u[i][j + 1] + u[i - 1][j] + u[i + 1][j]) / 4;
}

static const int RESIDUAL_LINE = __LINE__ + 6;
KERNEL static double residual(double u[N][N])
{
	double sum = 0;

	for (int i = 1; i < N - 1; i++) {
		for (int j = 1; j < N - 1; j++) {
			double around = u[i][j - 1] + u[i][j + 1] + u[i - 1][j] + u[i + 1][j];
			double error = around - 4 * u[i][j];

			sum += error * error;
		}
	}
	return sum;
}

int main(int argc, char **argv)
{
	Truth *truth = truth_create(__FILE__, argc > 1 ? argv[1] : NULL);
	double checksum = 0;

	/* No cell starts at zero, since heat that spreads into one goes through slow denormals. */
	for (int i = 0; i < N; i++)
		for (int j = 0; j < N; j++)
			grid[i][j] = i == 0 ? 100 : 20;
	while (truth_repeat(truth)) {
		MEASURE(truth, relax(grid), RELAX_LINE, N - 2, N - 2);
		MEASURE(truth, checksum += residual(grid), RESIDUAL_LINE, N - 2, N - 2);
	}
	truth_finish(truth, checksum);
}
