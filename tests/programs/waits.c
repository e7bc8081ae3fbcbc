/* Two OpenMP threads, of which one works while the other waits at a barrier. */
#include <omp.h>
#include <time.h>

static volatile double sink;

int main(void)
{
#pragma omp parallel num_threads(2)
	{
		while (omp_get_thread_num() == 0 && clock() < CLOCKS_PER_SEC / 2)
			for (int i = 0; i < 1000000; i++)
				sink += i;
#pragma omp barrier
		sink = 0;
	}
	return 0;
}
