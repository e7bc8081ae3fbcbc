/* For arm64: runs 1,200 million instructions in one function, and 600 million in another. */

/* Declared here, so that the file can be checked without arm64's headers. */
int sched_setscheduler(int pid, int policy, const int *priority);
#define SCHED_FIFO 1

#define COUNT_DOWN(turns)                                                                          \
	__asm__ volatile("1: nop\nnop\nsubs %0, %0, 1\nb.ne 1b" : "+r"(turns) : : "cc")

__attribute__((noinline)) void long_loop(long turns)
{
	COUNT_DOWN(turns);
}

__attribute__((noinline)) void short_loop(long turns)
{
	COUNT_DOWN(turns);
}

int main(void)
{
	/* Each switch to another process can move a sample from it or to it. Root has few. */
	(void)sched_setscheduler(0, SCHED_FIFO, &(int){ 1 });
	long_loop(300000000);
	short_loop(150000000);
	return 0;
}
