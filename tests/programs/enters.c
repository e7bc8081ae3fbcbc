/* Spends time in the kernel in two ways: by system calls of its own, and by page faults. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define SIZE_BYTES (4 << 20)

static __attribute__((noinline)) void reads(long file, void *buffer)
{
#ifdef __x86_64__
	long call = SYS_read;

	asm volatile("syscall"
		     : "+a"(call)
		     : "D"(file), "S"(buffer), "d"((long)SIZE_BYTES)
		     : "rcx", "r11", "memory");
#else
	(void)file;
	(void)buffer;
#endif
}

static __attribute__((noinline)) void touches(volatile char *buffer)
{
	for (int at = 0; at < SIZE_BYTES; at += 4096)
		buffer[at] = 1;
}

int main(void)
{
	int file = open("/dev/zero", O_RDONLY);

	for (int round = 0; round < 150; round++) {
		char *buffer = mmap(0, SIZE_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		touches(buffer);
		for (int again = 0; again < 5; again++)
			reads(file, buffer);
		munmap(buffer, SIZE_BYTES);
	}
	return 0;
}
