/* Builds a stack of a known shape, prints an empty line, and works at its top until it is killed.
 * The argument names the shape; `main` always calls `middle`. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define FRAME __attribute__((noinline))

static volatile int sink;

FRAME _Noreturn void spin(void)
{
	for (;;)
		__asm__ volatile("");
}

/* Its call is its last instruction, so the return address is in the next function. */
FRAME void ends_in_call(void)
{
	spin();
}

FRAME void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else if (sink == 0)
		spin();
	sink++;
}

/* Only the first page of the room is ever touched. */
FRAME void large_frame(long size_bytes, long depth)
{
	volatile char room[size_bytes];

	room[0] = 1;
	if (depth > 1)
		large_frame(size_bytes, depth - 1);
	else
		recurse(room[0]);
	sink += room[0];
}

FRAME void *large_thread_main(void *unused)
{
	large_frame(1 << 20, 1);
	return unused;
}

/* With both an aligned and a variable array, gcc keeps its caller's stack pointer in memory. */
FRAME void realigned(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char variable[size];

	aligned[0] = variable[0] = 1;
	recurse(aligned[0]);
	sink += variable[0];
}

FRAME void handler(int number)
{
	recurse(1);
	sink += number;
}

void traps_at_once(void);
void bare_assembly(void);
void lost_assembly(void);
void popped_assembly(void);
__asm__(".text\n"
	".type traps_at_once, @function\n"
	"traps_at_once: .cfi_startproc; ud2; .cfi_endproc\n"
	".size traps_at_once, . - traps_at_once\n"
	/* No unwind table, rbp overwritten and the stack realigned, as in a BLAS kernel. */
	".type bare_assembly, @function\n"
	"bare_assembly: sub $24, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp); mov %rsp, %rbx\n"
	"sub $5000, %rsp; and $-4096, %rsp; mov $1, %ebp\n"
	"1: inc %rbp; jnz 1b\n"
	"mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %rbp; add $24, %rsp; ret\n"
	".size bare_assembly, . - bare_assembly\n"
	/* No unwind table, and a callee that pops its argument, as in V8. */
	".type pops_argument, @function\n"
	"pops_argument: ret $8\n"
	".size pops_argument, . - pops_argument\n"
	".type popped_assembly, @function\n"
	"popped_assembly: push %rbp; mov %rsp, %rbp; push $1; call pops_argument; mov $1, %eax\n"
	"1: inc %rax; jnz 1b\n"
	"mov %rbp, %rsp; pop %rbp; ret\n"
	".size popped_assembly, . - popped_assembly\n"
	/* Nothing says where its frame is, and a stale return address lies on top. */
	".type lost_assembly, @function\n"
	"lost_assembly: and $-4096, %rsp; lea handler+5(%rip), %rax; push %rax; push %rax\n"
	"mov %rsp, %rbp; 1: jmp 1b\n"
	".size lost_assembly, . - lost_assembly\n");

static void catch_traps(int flags)
{
	static char other_stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

/* Some cores take no interrupt at a stub, so its page, which is not this one, must be fetched. */
FRAME __attribute__((aligned(PAGE_BYTES))) void calls_library(void)
{
	static char from[1 << 14];
	static char to[1 << 14];
	struct timespec now;
	char *stub;

	__asm__("lea labs@PLT(%%rip), %0" : "=r"(stub));
	for (;;) {
		madvise(stub - (unsigned long)stub % PAGE_BYTES, PAGE_BYTES, MADV_DONTNEED);
		for (int i = 0; i < 500; i++)
			sink = (int)labs(i);
		for (int i = 0; i < 10; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
		memcpy(to, from, sizeof(to) - (sink & 1));
		__asm__ volatile("" : : "r"(to), "r"(from) : "memory");
		getppid();
	}
}

FRAME void calls_vfork(void)
{
	for (;;) {
		if (vfork() == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
			_exit(0);
		wait(NULL);
	}
}

FRAME void calls_late_library(void)
{
	usleep(200000);

	double (*sine)(double) = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "sin");
	for (;;)
		sink = (int)sine(sink + 1e5);
}

/* push %rbp; mov %rsp,%rbp; jmp . */
FRAME void calls_generated_code(void)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, "\x55\x48\x89\xe5\xeb\xfe", 7);
	((void (*)(void))page)();
	sink++;
}

FRAME void *thread_main(void *unused)
{
	recurse(1);
	return unused;
}

/* Each level is called from one of four places, so almost no stack comes twice. */
FRAME void wander(unsigned long path, int depth)
{
	if (depth == 0)
		for (int i = 0; i < 2000; i++)
			sink++;
	else if (path % 4 == 0)
		wander(path / 4, depth - 1), sink += 1;
	else if (path % 4 == 1)
		wander(path / 4, depth - 1), sink ^= 2;
	else if (path % 4 == 2)
		wander(path / 4, depth - 1), sink *= 3;
	else
		wander(path / 4, depth - 1), sink |= 4;
}

FRAME void leave_much_behind(int by_exec)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (mmap(NULL, 256 << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		abort();
	if (by_exec)
		execl("/bin/true", "true", NULL);
	_exit(0);
}

FRAME void middle(const char *shape)
{
	pthread_t thread;

	catch_traps(strcmp(shape, "alternate") == 0 ? SA_ONSTACK : 0);
	if (strcmp(shape, "noreturn") == 0)
		ends_in_call();
	if (strcmp(shape, "untouched") == 0)
		large_frame(20 << 10, 1);
	if (strcmp(shape, "large") == 0)
		large_frame(1 << 20, 1);
	if (strcmp(shape, "twice-large") == 0)
		large_frame(1 << 20, 2);
	if (strcmp(shape, "large-thread") == 0 &&
	    pthread_create(&thread, NULL, large_thread_main, NULL) == 0)
		pthread_join(thread, NULL);
	if (strcmp(shape, "realigned") == 0)
		realigned(sink + 8);
	if (strcmp(shape, "signal") == 0 || strcmp(shape, "alternate") == 0)
		traps_at_once();
	if (strcmp(shape, "bare") == 0)
		bare_assembly();
	if (strcmp(shape, "popped") == 0)
		popped_assembly();
	if (strcmp(shape, "lost") == 0)
		lost_assembly();
	if (strcmp(shape, "library") == 0)
		calls_library();
	if (strcmp(shape, "vfork") == 0)
		calls_vfork();
	if (strcmp(shape, "exit") == 0 || strcmp(shape, "exec") == 0)
		leave_much_behind(strcmp(shape, "exec") == 0);
	if (strcmp(shape, "late") == 0)
		calls_late_library();
	if (strcmp(shape, "generated") == 0)
		calls_generated_code();
	if (strcmp(shape, "thread") == 0 && pthread_create(&thread, NULL, thread_main, NULL) == 0)
		pthread_join(thread, NULL);
	for (unsigned long path = 1; strcmp(shape, "wander") == 0;)
		wander(path = path * 6364136223846793005UL + 1442695040888963407UL, 30);
	recurse(strtol(shape, NULL, 10));
	sink++;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (puts("") >= 0 && fflush(stdout) == 0)
		middle(argv[argc - 1]);
	return sink;
}
