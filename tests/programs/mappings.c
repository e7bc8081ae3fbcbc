/* A job whose code comes from unusual places. It obeys lines as the puppet does.
 *
 *     spin MS            in `hot`
 *     compile STEP       writes a loop into its anonymous page; STEP tells versions apart
 *     publish TEXT       appends the page's address, its size and TEXT to its perf map
 *     tear TEXT          the same, with no line end
 *     run MS             in that page
 *     remap, overlay     copies `hot` to anonymous memory at its own address, in two ways
 *     plugin PATH        loads a library from a memfd, and spins in its `hot` from now on
 *     churn COUNT        makes that many executable mappings
 *     fexecve PATH       runs a program from a memfd, which answers
 *     name TEXT          names its thread
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define HUGE_BYTES (2 << 20)
#define PAGE_BYTES 4096
#define TURNS 200000

typedef void Spin(long turns);

static inline __attribute__((always_inline)) long stir(long value)
{
	value = value * 3 + 1;
	__asm__ volatile("" : "+r"(value));
	return value;
}

#ifdef OWN_PAGES
__attribute__((section(".huge"), aligned(HUGE_BYTES)))
#endif
__attribute__((noinline)) void
hot(long turns)
{
	for (long turn = 0, value = 1; turn < turns; turn++) /* LOOP */
		value = stir(value);
}
#ifdef OWN_PAGES
__asm__(".pushsection .huge, 1, \"ax\"; .balign 1 << 21; .popsection");
#endif

static void repeat(Spin *spin, const char *milliseconds)
{
	clock_t until = clock() + strtol(milliseconds, NULL, 10) * (CLOCKS_PER_SEC / 1000);

	while (clock() < until)
		spin(TURNS);
}

static void *map_anonymous(void *at, size_t size_bytes)
{
	return mmap(at, size_bytes, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

static void compile(unsigned char *page, int step)
{
	/* 1: add $STEP, %rax; dec %rdi; jnz 1b; ret */
	unsigned char code[] = { 0x48, 0x83, 0xc0, step, 0x48, 0xff, 0xcf, 0x75, 0xf7, 0xc3 };

	mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE);
	memcpy(page, code, sizeof(code));
	mprotect(page, PAGE_BYTES, PROT_READ | PROT_EXEC);
}

static void publish(const void *page, const char *text, const char *end)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");

	fprintf(map, "%lx a %s%s", (unsigned long)page, text, end);
	fclose(map);
}

static void move_text(int in_place)
{
	void *text = (void *)hot;
	void *copy = memcpy(map_anonymous(NULL, HUGE_BYTES), text, HUGE_BYTES);

	if (in_place)
		copy = memcpy(map_anonymous(text, HUGE_BYTES), copy, HUGE_BYTES);
	madvise(copy, HUGE_BYTES, MADV_HUGEPAGE);
	mprotect(copy, HUGE_BYTES, PROT_READ | PROT_EXEC);
	if (!in_place &&
	    mremap(copy, HUGE_BYTES, HUGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, text) != text)
		abort();
}

static int copy_to_memory(const char *path)
{
	int copy = memfd_create("copy", MFD_CLOEXEC);

	sendfile(copy, open(path, O_RDONLY | O_CLOEXEC), NULL, 1 << 30);
	return copy;
}

static Spin *load(const char *path)
{
	int copy = copy_to_memory(path);
	char link[64];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", copy);
	void *library = dlopen(link, RTLD_NOW);

	close(copy);
	return (Spin *)dlsym(library, "hot");
}

static void churn(long count)
{
	while (count-- > 0)
		munmap(mmap(NULL, PAGE_BYTES, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       PAGE_BYTES);
}

int main(void)
{
	void *page = map_anonymous(NULL, PAGE_BYTES);
	Spin *spin = hot;
	char line[256];

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (puts("ready"); fgets(line, sizeof(line), stdin); puts("done")) {
		const char *order = strtok(line, " \n");
		char *rest = strtok(NULL, "\n");

		if (strcmp(order, "spin") == 0)
			repeat(spin, rest);
		else if (strcmp(order, "compile") == 0)
			compile(page, (int)strtol(rest, NULL, 10));
		else if (strcmp(order, "publish") == 0 || strcmp(order, "tear") == 0)
			publish(page, rest, *order == 'p' ? "\n" : "");
		else if (strcmp(order, "run") == 0)
			repeat((Spin *)page, rest);
		else if (strcmp(order, "remap") == 0 || strcmp(order, "overlay") == 0)
			move_text(*order == 'o');
		else if (strcmp(order, "plugin") == 0)
			spin = load(rest);
		else if (strcmp(order, "churn") == 0)
			churn(strtol(rest, NULL, 10));
		else if (strcmp(order, "fexecve") == 0)
			fexecve(copy_to_memory(rest), (char *[]){ rest, NULL }, environ);
		else if (strcmp(order, "name") == 0)
			prctl(PR_SET_NAME, rest);
	}
}
