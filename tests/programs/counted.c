/* Runs a loop of three instructions 1,000 times, then 200 times in a thread and 30 in a child, and
 * exits with 3. With an argument it first runs an AVX-512 instruction. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

void *count_down(void *trips);
__asm__(".text\n"
	".type count_down, @function\n"
	"count_down: 1: bswap %rax; dec %rdi; jnz 1b; ret\n"
	".size count_down, . - count_down\n");

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argv[argc - 1] != argv[0])
		__asm__ volatile("vpaddd %zmm1, %zmm2, %zmm3");
	count_down((void *)1000);
	if (pthread_create(&thread, NULL, count_down, (void *)200) == 0)
		pthread_join(thread, NULL);
	if (fork() == 0)
		count_down((void *)30);
	wait(NULL);
	return 3;
}
