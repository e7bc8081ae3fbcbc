/* For arm64: runs 400 million instructions in one function, and 200 million in another. */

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
	long_loop(100000000);
	short_loop(50000000);
	return 0;
}
