/* The job of the profiles in tests/profiles. It uses no library, so they hold only its own code:
 *
 *     gcc -O2 -g -static -nostdlib -o job job.c && perfd record -o version-N.perfd -- ./job
 */
#include <sys/syscall.h>

#define CELLS 1000
#define SWEEPS 400000

static double cells[CELLS + 1] = { 1 };

__attribute__((noinline)) static void relax(void)
{
	for (int i = 1; i <= CELLS; i++)
		cells[i] = (cells[i - 1] + cells[i]) / 2;
}

__attribute__((force_align_arg_pointer)) void job_start(void) __asm__("_start");

void job_start(void)
{
	for (int sweep = 0; sweep < SWEEPS; sweep++)
		relax();
	__asm__ volatile("syscall" : : "a"(SYS_exit), "D"(0));
}
