/* Runs a loop of three instructions 1,000 times, then 200 times in a thread and 30 in a child, and
 * exits with 3. With an argument it first runs an AVX-512 instruction. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TIMES
#define TIMES 1
#endif

void *count_down(long trips);
__asm__(".text\n"
	".type count_down, @function\n"
	"count_down: 1: bswap %rax; dec %rdi; jnz 1b; ret\n"
	".size count_down, . - count_down\n");

static void *in_thread(void *unused)
{
	count_down(200L * TIMES);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argv[argc - 1] != argv[0])
		__asm__ volatile("vpaddd %zmm1, %zmm2, %zmm3");
	count_down(1000L * TIMES);
	if (pthread_create(&thread, NULL, in_thread, NULL) == 0)
		pthread_join(thread, NULL);
	if (fork() == 0)
		count_down(30L * TIMES);
	wait(NULL);
	return 3;
}
